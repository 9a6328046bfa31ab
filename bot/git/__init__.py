"""The only Python that runs git."""

from bot.git.repository import GitError, Repository

__all__ = ["GitError", "Repository"]
