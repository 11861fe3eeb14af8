"""What several libraries share: the contract of each capability, and code that serves many."""
