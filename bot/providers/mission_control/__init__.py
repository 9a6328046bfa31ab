"""JARVIS Mission Control, a task board."""
