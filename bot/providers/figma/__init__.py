"""Figma: the frames that tickets and changes link to."""
