"""Blocks as plain text, HTML or Markdown."""
