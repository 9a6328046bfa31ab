"""Signing in to the pages: with a forge's account, a token, or a link that works once."""

from bot.web.signin.routes import blueprint
from bot.web.signin.viewers import Viewer, viewer

__all__ = ["Viewer", "blueprint", "viewer"]
