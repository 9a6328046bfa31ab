"""Hashes everything that a tool reported about a failure, except what is known to vary between runs."""
