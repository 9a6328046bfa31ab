"""What the read API and the pages may be asked, and the answers that they share."""
