"""Turns usages into findings."""
