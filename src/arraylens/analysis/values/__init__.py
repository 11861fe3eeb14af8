"""What is in a value. `libraries/reading.py` hands over its elements, a block at a time."""
