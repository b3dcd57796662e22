"""The upgrade report, in each of its forms."""
