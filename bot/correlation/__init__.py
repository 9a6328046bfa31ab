"""References between failures, commits, changes and tickets, and the walk along them. Knows no provider."""
