"""Fetching upstream, publishing and loading the catalog, and running heavy work in child processes."""
