"""What holds memory, what shares it, and what deleting would free. From metadata alone."""
