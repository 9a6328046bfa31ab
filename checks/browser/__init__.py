"""Browser checks: starts an app, opens its pages in Chromium, and says what went wrong on them."""
