"""Email, through the operator's SMTP server."""
