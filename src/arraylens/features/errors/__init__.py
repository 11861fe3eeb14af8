"""Why the last cell failed, and how to fix it."""
