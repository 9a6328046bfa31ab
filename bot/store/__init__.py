"""Where Reports are kept."""
