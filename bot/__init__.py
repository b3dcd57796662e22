"""Kubernetes release notes: read, stored, searched and announced."""

__version__ = "0.1.0"
