"""Whatever starts work: Slack requests, scheduled jobs, HTTP routes and the command line."""
