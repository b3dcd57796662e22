"""Notes into knowledge: changes, their traits, and which version has what."""
