"""A Report and what is already posted become a plan of writes. Nothing here does I/O."""
