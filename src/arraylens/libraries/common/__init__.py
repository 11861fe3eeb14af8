"""What several libraries share: the types of their parts, and code that serves many."""
