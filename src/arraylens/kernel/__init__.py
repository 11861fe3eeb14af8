"""The one module path that a sidebar of any release relies on."""
