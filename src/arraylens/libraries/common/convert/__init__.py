"""What a library says about converting its values: their states, and the steps between them."""
