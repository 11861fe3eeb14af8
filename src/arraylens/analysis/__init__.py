"""The questions that arraylens answers. Libraries are reached only through their adapters."""
