"""Which channel hears of what, and when."""
