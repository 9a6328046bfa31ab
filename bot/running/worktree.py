"""A fresh checkout that only the sandbox works in. The bot asks the mirror about the code, and never this copy."""

import os
import posixpath
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from threading import Event

from bot.executors.worktree import Worktree, rewrite_check_paths
from bot.git import Repository, sources
from bot.git.worktree import check_out_command
from bot.running.yards import Yard
from bot.settings import sandbox
from checks.recipes import Recipe, Recipes
from checks.report import Check
from checks.runner import Progress, Workspace, run_recipe
from checks.sandbox import Sandbox, remove
from checks.sandbox.network import Network
from checks.text.redact import Redact

SYSTEM_PATH = "/usr/local/bin:/usr/bin:/bin"
MAX_READ_BYTES = 4 << 20


@dataclass(frozen=True)
class Site:
    """What all the worktrees of one run share."""

    mirror: Repository
    name: str  # of a checkout's folder, which some tools name things after
    yard: Yard
    settings: sandbox.Sandbox
    redact: Redact
    cancel: Event
    bot_url: str | None


class SandboxedWorktree(Worktree):
    def __init__(self, site: Site, recipes: Recipes, tested: str, sha: str | None) -> None:
        """Only the tested commit gets the yard's caches. What it left there must not sway a run of another."""
        super().__init__(sha, recipes)
        self._site, self._commit, self._folder = site, sha or tested, site.yard.new_stage()
        self._root = self._folder / "checkout" / site.name
        self._home = self._folder / "home" if sha else site.yard.home
        self._objects = site.mirror.root.resolve() / "objects"
        self._sizes = cache(lambda: sources.sizes(site.mirror, self._commit))
        self.workspace = Workspace(
            root=self._root,
            folder="",
            environ=_environ(self._home, site.settings),
            files=lambda: self._sizes().keys(),
            redact=self._normalize_text,
            shell=self._sandbox(online=site.settings.network == "all"),
            cancel=site.cancel,
        )

    def _normalize_text(self, text: str) -> str:
        """Fingerprints are computed from the result, and each worktree has its own home directory."""
        return self._site.redact(text.replace(str(self._home), "~"))

    def _check_out(self) -> Check:
        """In the sandbox too, since a small commit can unpack to any size."""
        self._root.mkdir(parents=True)
        self._home.mkdir(exist_ok=True)
        shell = Sandbox([self._root], [self._objects], self._site.settings.limits)
        recipe = Recipe(name="checkout", run=check_out_command(self._objects, self._commit), format="generic")
        check = run_recipe(recipe, replace(self.workspace, shell=shell, environ={"PATH": SYSTEM_PATH}))
        return check.model_copy(update={"command": ""})  # it names the data folder

    def _set_up(self) -> Check | None:
        if not self._recipes.setup:
            return None
        settings = self._site.settings
        recipe = Recipe(name="setup", run=self._recipes.setup, timeout_ms=settings.seconds * 1000)
        return run_recipe(recipe, replace(self.workspace, shell=self._sandbox(online=settings.network != "off")))

    def ready(self) -> Check | None:
        """Makes the checkout and runs `setup`. Gives the one of the two that failed."""
        for step in (self._check_out, self._set_up):
            if (check := step()) and check.failed:
                return self.restored(check)
        return None

    def prepare(self) -> None:
        if failed := self.ready():
            self._raise_unusable(failed)

    def remove(self) -> None:
        remove(self._folder)

    def restored(self, check: Check) -> Check:
        def restore(text: str) -> str:
            return text.replace(f"{self._root}/", "").replace(str(self._root), ".")

        return rewrite_check_paths(check, restore)

    def _execute_recipe(self, recipe: Recipe, timeout: float | None, progress: Progress) -> Check:
        return self.restored(run_recipe(recipe, self.workspace, timeout=timeout, progress=progress))

    def _list_writable_directories(self) -> list[Path]:
        """The home directory holds the repository's caches, and each command gets a new /tmp."""
        return [self._root]

    def _read_file(self, cwd: str, name: str) -> bytes | None:
        path = posixpath.normpath(posixpath.join(cwd, name))
        if self._sizes().get(path, MAX_READ_BYTES) >= MAX_READ_BYTES:
            return None
        return sources.blob(self._site.mirror, self._commit, path)

    def _sandbox(self, *, online: bool) -> Sandbox:
        settings = self._site.settings
        network = Network(settings.allow, self._site.bot_url) if online else None
        return Sandbox([self._root, self._home], [self._objects, *settings.toolchains], settings.limits, network)


def _environ(home: Path, settings: sandbox.Sandbox) -> dict[str, str]:
    programs = [str(each / "bin" if (each / "bin").is_dir() else each) for each in settings.toolchains]
    return {
        "PATH": os.pathsep.join([*programs, SYSTEM_PATH]),
        "HOME": str(home),
        "XDG_CACHE_HOME": str(home / ".cache"),
        "LANG": "C.UTF-8",
        "CI": "true",
        "PYTHONUNBUFFERED": "1",
        **settings.env,
    }
