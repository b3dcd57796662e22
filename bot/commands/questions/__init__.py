"""Turns a question in a person's own words into the lookup that answers it."""
