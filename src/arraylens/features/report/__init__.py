"""Takes a report of some variables, and compares two reports."""
