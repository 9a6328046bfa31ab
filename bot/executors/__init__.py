"""Runs recipes on other commits, in temporary checkouts, and reports how far each run can be trusted."""
