"""Keeps workspaces' tokens, and queues and sends messages."""
