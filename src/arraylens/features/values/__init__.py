"""What is in a value. `libraries/common/reading.py` hands over its elements, a block at a time."""
