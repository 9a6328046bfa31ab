"""What ran and what failed. Knows no provider."""
