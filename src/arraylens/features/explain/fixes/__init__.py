"""Rewrites that fix an error or a hazard. Each is explained before it is offered."""
