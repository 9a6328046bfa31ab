"""`/whyred ...` in a comment."""
