"""What the bot does with a CI run that has ended, or a Report that it is given."""
