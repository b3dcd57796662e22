"""Judges what files and clusters use against an upgrade."""
