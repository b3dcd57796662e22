"""Decides who is told what, without I/O."""
