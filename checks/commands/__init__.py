"""Expands a command line into the steps that it runs, without running anything. `expansion` is the entry point."""
