"""The tools that coding agents call: what they take, and what they answer."""
