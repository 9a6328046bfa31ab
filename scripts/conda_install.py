"""conda_install.py PREFIX SPEC...: installs from conda-forge, on a machine that has no conda."""

import asyncio
import os
import sys

import rattler


async def install(prefix: str, *specs: str) -> None:
    records = await rattler.solve(["conda-forge"], specs, virtual_packages=rattler.VirtualPackage.detect())
    await rattler.install(records, prefix, show_progress=False)


asyncio.run(install(*sys.argv[1:]))
os._exit(0)  # rattler's threads may still be at work while the interpreter shuts down
