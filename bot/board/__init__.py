"""Mirrors runs to a task board."""
