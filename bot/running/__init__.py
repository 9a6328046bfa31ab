"""What the bot does with a push: it runs the recipes itself, in a sandbox."""
