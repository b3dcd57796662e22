"""Checking a team's own configuration against an upgrade."""
