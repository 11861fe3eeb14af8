"""How each kind of record is laid out. A module's `LAYOUTS` maps a class to its blocks."""
