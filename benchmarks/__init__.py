"""Speed and ranking, each against a baseline taken in the same run."""
