"""Cleaning, redacting and escaping text that others wrote."""
