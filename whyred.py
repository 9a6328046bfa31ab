"""The `whyred` command. It only makes sure that the code it starts is our own."""

import os
import sys


def main() -> None:
    # `bot`, `checks` and `digest` are common folder names, and many CI jobs put their checkout on PYTHONPATH.
    borrowed = {os.path.realpath(entry) for entry in os.environ.get("PYTHONPATH", "").split(os.pathsep)}
    home = os.path.dirname(os.path.realpath(__file__))
    sys.path[:] = [entry for entry in sys.path if os.path.realpath(entry) not in borrowed - {home}]
    if home not in sys.path:
        sys.path.insert(0, home)

    from bot.cli import cli

    cli(prog_name="whyred")


if __name__ == "__main__":
    main()
