"""The use cases that join the pure parts to Redis, upstream and Slack."""
