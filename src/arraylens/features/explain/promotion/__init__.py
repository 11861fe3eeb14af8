"""What an operator gives under each library's promotion rules."""
