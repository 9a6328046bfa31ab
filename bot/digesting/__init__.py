"""Gives digests their blocks and destinations, and posts each period once."""
