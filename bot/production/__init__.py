"""Ties errors in production to the code. Knows no provider."""
