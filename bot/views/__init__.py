"""Answers as Block Kit, terminal text, Markdown or JSON."""
