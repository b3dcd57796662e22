"""Kubernetes release notes: read, stored, searched and announced."""
