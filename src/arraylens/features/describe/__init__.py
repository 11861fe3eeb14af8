"""What a value is: its descriptor, findings, card and row, and the watcher that follows them."""
