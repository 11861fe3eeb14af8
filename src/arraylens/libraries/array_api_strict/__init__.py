"""The Array API standard, as its reference implementation has it."""
