"""Notes into knowledge: changes, their analysis, and which version has what."""
