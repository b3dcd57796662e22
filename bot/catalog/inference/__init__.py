"""Reads meaning from the wording of notes. `traits`, `events` and `removals`, one level up, are its entry points."""
