"""Blocks become one digest: settings, schedule, assembly and rendering. Knows no provider."""
