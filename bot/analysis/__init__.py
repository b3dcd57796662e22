"""Turns one change's text into a `NoteAnalysis`."""
