"""The query language, text analysis and the index."""
