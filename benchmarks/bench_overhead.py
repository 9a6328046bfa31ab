"""What whyred adds to a green run of trivial recipes, on a branch of a git repository."""

import json
import os
import subprocess
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.measure import WHYRED, compare, measure

RECIPES = dict.fromkeys(("lint", "types", "test"), f"{sys.executable} -c pass")
HISTORY = """
git init -q -b main; git add .; git commit -qm Start
git switch -qc change; echo changed > file; git add .; git commit -qm Change
"""

with TemporaryDirectory() as folder:
    shop = Path(folder)
    checks = {name: {"run": command} for name, command in RECIPES.items()}
    (shop / "dsh-checks.json").write_text(json.dumps({"checks": checks}))
    environ = {"PATH": os.environ["PATH"], "HOME": folder, "EMAIL": "shop@example.com"}
    environ |= {"GIT_AUTHOR_NAME": "Benchmark", "GIT_COMMITTER_NAME": "Benchmark"}
    subprocess.run(["sh", "-ec", HISTORY], cwd=shop, env=environ, check=True)

    cases = {
        "The three commands in `sh`": partial(measure, "sh", "-ec", "; ".join(RECIPES.values()), cwd=shop, env=environ),
        "`whyred run`": partial(measure, *WHYRED, "run", cwd=shop, env=environ),
    }
    shell, whyred = compare(cases, rounds=21).values()
    print(f"\nwhyred adds {whyred.wall - shell.wall:.2f} s (target 0.4) and at most {whyred.mib:.0f} MiB (target 60).")
