"""Gives a rerun's checkout the properties of the user's that git does not record."""

import os
import stat
from contextlib import suppress

from bot.executors.local.layout import MIRRORED_ANCESTOR_COUNT, Layout


def link_siblings(layout: Layout) -> None:
    """Reading `../other` is then denied and recorded, instead of silently finding nothing."""
    ancestors = zip(layout.original.parents[:MIRRORED_ANCESTOR_COUNT], layout.checkout.parents, strict=False)
    for original, mirror in ancestors:
        with suppress(PermissionError):
            for entry in original.iterdir():
                if not layout.scratch.is_relative_to(entry):
                    with suppress(FileExistsError):
                        (mirror / entry.name).symlink_to(entry)


def copy_file_modes(layout: Layout) -> None:
    """git records only the executable bit, and a CI step may run `chmod 600` on a key."""
    for name in layout.files - layout.changed:
        with suppress(OSError):
            original_mode = os.lstat(f"{layout.original}/{name}").st_mode
            mode = os.lstat(f"{layout.checkout}/{name}").st_mode
            if mode != original_mode and stat.S_ISREG(mode) and stat.S_ISREG(original_mode):
                (layout.checkout / name).chmod(stat.S_IMODE(original_mode))
