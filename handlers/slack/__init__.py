"""Listeners for what Slack sends."""
