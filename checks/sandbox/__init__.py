"""Runs other people's commands where they can reach nothing but their checkout."""

from checks.sandbox.bubblewrap import Sandbox, probe
from checks.sandbox.folders import remove
from checks.sandbox.limits import Limits

__all__ = ["Limits", "Sandbox", "probe", "remove"]
