"""What lies between two versions, and what it does to a configuration."""
