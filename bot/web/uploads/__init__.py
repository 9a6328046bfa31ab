"""What the bot takes from a CI step, and gives to it."""
