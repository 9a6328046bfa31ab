"""Recognizes the processes that may download packages and write to package caches."""

import os
import re

_INTERPRETER = re.compile(r"python[\d.]*|node|ruby|php[\d.]*")
_PACKAGE_MANAGER = re.compile(
    r"pip[\d.]*|__pip-runner__|uvx?|poetry|pdm|pipenv|np[mx](-cli)?|pnp[mx]|yarn(-[\d.]+)?|corepack"
    r"|cargo|rustup|go|gem|composer"
)
_MAVEN_MAIN_CLASS = "org.codehaus.plexus.classworlds.launcher.Launcher"


def is_package_manager(pid: int) -> bool:
    """The programs that a package manager starts, such as tests and build scripts, are not package managers."""
    with open(f"/proc/{pid}/cmdline", "rb") as file:
        program, *arguments = os.fsdecode(file.read()).split("\0")
    if not program.startswith("/"):
        program = program.partition(" ")[0]  # npm sets its process title to "npm test"
    name = os.path.basename(program)
    if _INTERPRETER.fullmatch(name):
        script = next((argument for argument in arguments if not argument.startswith("-")), "")
        name = re.sub(r"\.(py|[cm]?js|phar)$", "", os.path.basename(script))
    return bool(_PACKAGE_MANAGER.fullmatch(name)) or _MAVEN_MAIN_CLASS in arguments
