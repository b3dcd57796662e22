"""Turns files into usages."""
