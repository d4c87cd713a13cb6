"""What is in the catalog, what is deprecated, and where incidents attach. No input, output or clock."""
