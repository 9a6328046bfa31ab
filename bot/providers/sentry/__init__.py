"""Sentry: errors in production, where they are raised, and the releases that they came with."""
