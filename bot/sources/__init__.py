"""Fetches and parses upstream's files."""
