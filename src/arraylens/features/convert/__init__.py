"""How to turn a value into another library's, and what that costs."""
