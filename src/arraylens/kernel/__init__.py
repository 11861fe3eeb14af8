"""The protocol, its transports and the magic: the only code that knows IPython."""
