"""The command line, and the processes in which it runs a notebook or a script."""
