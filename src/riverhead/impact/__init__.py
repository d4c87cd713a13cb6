"""What a branch changes and reaches, compared with a recorded environment."""
