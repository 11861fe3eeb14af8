"""What an expression would give, worked out without running it."""
