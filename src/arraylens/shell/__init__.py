"""What a feature needs from IPython: the namespace, magic options, panel calls and progress."""
