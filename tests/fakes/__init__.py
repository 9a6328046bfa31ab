"""Stand-ins for providers: HTTP servers on loopback that keep state and refuse what the real ones refuse."""
