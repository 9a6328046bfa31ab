"""Whose failure it is: identities, verdicts and suspects."""
