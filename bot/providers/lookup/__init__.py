"""What every forge's source of facts shares. A forge adds its `Notation` and its `Reader`."""
