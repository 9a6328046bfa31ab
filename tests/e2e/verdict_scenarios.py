"""Changes to small projects, each with the verdicts that it must get."""

from collections.abc import Callable
from dataclasses import dataclass, field

from tests.conftest import PUSH_TO_MAIN
from tests.run_counter import LUCK

NEW, OLD, FLAKY, INFRA, UNKNOWN = "new", "preexisting", "flaky", "infrastructure", "unknown"


@dataclass
class Scenario:
    name: str
    base: dict
    change: dict
    verdicts: list[str]  # in the order of the Report
    regression: bool = False  # the change really breaks something
    decidable: bool = True  # false where the evidence is withheld on purpose
    complete: bool = True  # false where the output cannot show every failure
    past: Callable | None = None  # what happens on main before the change
    luck: dict = field(default_factory=dict)  # the successive runs of each side; x is an unlucky one
    args: tuple = ()
    env: dict = field(default_factory=dict)
    reason: str = ""


def recipe(run, **options):
    return {"dsh-checks.json": {"checks": {"check": {"run": run, **options}}}}


def suite(file="test_shop.py", **bodies):
    head = "import os, shop, tempfile, time, uuid\nfrom luck import unlucky\n"
    return {file: head + "".join(f"\n\ndef test_{name}(tmp_path):\n    {body}\n" for name, body in bodies.items())}


def shop(total=10, tax=2):
    return {"shop.py": f"def total():\n    return {total}\n\n\ndef tax():\n    return {tax}\n"}


def js_suite(**bodies):
    cases = "".join(f"test('{name}', () => {{\n  {body}\n}})\n" for name, body in bodies.items())
    return {"shop.test.js": "import { total, order } from './shop.js'\n" + cases}


def js_shop(total=10, city="Oslo"):
    order = f"{{ id: 1, name: 'a long enough name', items: [1, 2, 3], to: {{ city: '{city}' }} }}"
    return {"shop.js": f"export const total = {total}\nexport const order = {order}\n"}


TOTAL, TAX, RACE = "assert shop.total() == 10", "assert shop.tax() == 2", "assert not unlucky(), 'lost the race'"
PYTEST = recipe("pytest -q") | {"luck.py": LUCK} | shop() | suite(total=TOTAL, tax=TAX)
BROKEN = PYTEST | shop(total=9)
RACY = PYTEST | suite(total=f"{RACE}\n    {TOTAL}")
RACY_SHOP = {"shop.py": "from luck import unlucky\n" + shop(total="9 if unlucky() else 10")["shop.py"]}
DISK_FULL = "raise OSError(28, 'No space left on device')"
FILLER = "".join(f"LIMIT_{n} = {n}\n" for n in range(12))

UNDEFINED = "def {}():\n    return missing\n\n\n".format
RUFF = recipe("ruff check --select F .") | {"cart.py": UNDEFINED("one") + FILLER}
MISTYPED = "def {}() -> int:\n    return 'ten'\n\n\n".format
MYPY = recipe("mypy --cache-dir=/dev/null .") | {"cart.py": MISTYPED("one") + FILLER}
TSC = recipe("tsc --noEmit") | {
    "tsconfig.json": {"compilerOptions": {"strict": True, "lib": ["es5"], "types": []}},
    "cart.ts": (CART_TS := "export const price: number = 'ten'\nexport const count = 1\n"),
}
ESLINT = recipe("eslint .") | {
    "eslint.config.mjs": "export default [{ rules: { 'no-undef': 'error' } }]\n",
    "cart.js": (CART_JS := "export function one() {\n  return missing\n}\n"),
}
JS_TOTAL = "expect(total).toBe(10)"
VITEST = recipe("vitest run --globals") | {"package.json": {"type": "module"}} | js_shop() | js_suite(total=JS_TOTAL)

# Deals out the test files in turn, so one more file moves the others.
SHARD_PLUGIN = """\
import os

def pytest_ignore_collect(collection_path):
    names = sorted(name for name in os.listdir() if name.startswith("test_"))
    return collection_path.name not in names[int(os.environ["SHARD"]) :: 2]
"""
SHARDED = (
    BROKEN
    | {"dsh-checks.json": {"checks": {f"shard-{n}": {"run": "pytest -q", "env": {"SHARD": str(n)}} for n in (0, 1)}}}
    | {"conftest.py": SHARD_PLUGIN}
    | suite("test_tax.py", tax=TAX)
)


def script(text):
    return recipe("python build.py") | {"build.py": text}


def stored(times=1, **env):
    """Runs that CI makes of a push to the current branch, which leave their Reports."""
    return lambda repo: [
        repo.report(env=PUSH_TO_MAIN | {"GITHUB_REF_NAME": repo.git("branch", "--show-current")} | env)
        for _ in range(times)
    ]


def flaked_earlier(repo):
    stored(2)(repo)
    repo.commit("Write a readme", {"README": "A shop\n"})


def landed_and_reverted(files, runs):
    def past(repo):
        repo.commit("Land the change", files)
        stored(runs)(repo)
        repo.git("revert", "--no-edit", "HEAD")

    return past


def stacked_on_a_broken_branch(repo):
    repo.git("switch", "-qc", "first-part")
    repo.commit("Break totals", shop(total=9))
    stored()(repo)


def ran_with_uncommitted_edits(repo):
    repo.write(shop(total=9))
    stored()(repo)
    repo.git("restore", ".")


def ran_in_ci(event):
    return stored(GITHUB_EVENT_NAME=event, STOCK="none")


def ran_locally(repo):
    repo.report(env={"STOCK": "none"})


def lost_the_base(repo):
    repo.git("checkout", "-q", "--orphan", "unrelated")
    repo.commit("Start again")


def breaks(*arguments, **options):
    return Scenario(*arguments, regression=True, **options)


IN_STOCK = PYTEST | suite(stock="assert os.environ.get('STOCK') != 'none' and shop.total() == 10, 'sold out'")
NPM_CHAIN = {"package.json": {"type": "module", "scripts": {"test": "eslint . && vitest run --globals"}}}

SCENARIOS = [
    # The seven known ways to wave a regression through.
    breaks("1 a shared exit code is no match", script("exit(1)"), script("import shop"), [UNKNOWN], complete=False),
    breaks(
        "1 a shared message is no match",
        PYTEST | suite(total="assert shop.total() == 10, 'no'", old="assert 0, 'no'"),
        shop(total=9),
        [NEW, OLD],
    ),
    breaks(
        "1 the same words from another statement",
        PYTEST | suite(both="assert bool(shop.total()) is True\n    assert bool(0) is True"),
        shop(total=0),
        [NEW],
    ),
    breaks("2 a reverted change lands again", PYTEST, shop(total=9), [NEW], past=landed_and_reverted(shop(total=9), 1)),
    breaks(
        "2 a reverted race lands again",
        PYTEST,
        RACY_SHOP,
        [NEW],
        past=landed_and_reverted(RACY_SHOP, 2),
        luck={"main": "x.", "change": "x" * 9},
    ),
    breaks("3 the base cannot be read", PYTEST, shop(total=9), [UNKNOWN], past=lost_the_base, decidable=False),
    breaks("4 stacked changes do not vouch for each other", PYTEST, {}, [NEW], past=stacked_on_a_broken_branch),
    breaks("5 no output is not infrastructure", script(""), script("exit(3)"), [NEW], complete=False),
    breaks("6 an old failure does not hide a new one", BROKEN, shop(total=9, tax=3), [OLD, NEW]),
    breaks(
        "6 nor in a run that stops at the first",
        BROKEN | recipe("pytest -q -x"),
        shop(total=9, tax=3),
        [OLD],
        complete=False,
    ),
    breaks(
        "6 nor in a chain",
        BROKEN | RUFF | recipe("ruff check --select F821 . && pytest -q"),
        shop(tax=3),
        [OLD],
        complete=False,
    ),
    breaks(
        "6 nor in an npm script's chain",
        VITEST | ESLINT | NPM_CHAIN | recipe("npm test") | {"shop.test.js": "import { test } from 'vitest'\n"},
        js_shop(total=9),
        [OLD],
        complete=False,
    ),
    breaks(
        "6 nor behind a file that does not load",
        PYTEST | {"test_old.py": "import gone\n"},
        shop(tax=3),
        [OLD],
        complete=False,
    ),
    breaks(
        "6 nor behind a syntax error",
        MYPY | {"cart.py": "", "old.py": "x = = 1\n"},
        {"cart.py": MISTYPED("one")},
        [OLD],
        complete=False,
    ),
    breaks(
        "6 nor in a recipe that needs the broken one",
        PYTEST
        | RUFF
        | {
            "dsh-checks.json": {
                "checks": {
                    "lint": {"run": "ruff check --select F821 ."},
                    "test": {"run": "pytest -q", "needs": ["lint"]},
                }
            }
        },
        shop(tax=3),
        [OLD],
        complete=False,
    ),
    breaks("7 an added flaky test", PYTEST, suite(total=TOTAL, tax=TAX, race=RACE), [NEW], luck={"change": "x"}),
    # Identity.
    Scenario("a test on shifted lines", BROKEN, suite(first="pass", total=TOTAL, tax=TAX), [OLD]),
    Scenario(
        "a test in a renamed file", BROKEN, {"test_shop.py": None} | suite("test_store.py", total=TOTAL, tax=TAX), [OLD]
    ),
    Scenario("a test that moves to another shard", SHARDED, suite("test_added.py", tax=TAX), [OLD]),
    breaks(
        "a test that breaks as it moves to another shard",
        SHARDED | shop(),
        suite("test_added.py", tax=TAX) | shop(total=9),
        [NEW],
    ),
    Scenario(
        "temporary paths, addresses and timings",
        PYTEST
        | suite(
            path="open(tmp_path / 'receipt')",
            folder="open(tempfile.TemporaryDirectory().name + '/receipt')",
            checkout="open(os.path.abspath('receipt'))",
            address="assert object() is None",
            shortened="assert type('ShoppingCart', (), {})() == 1",
            key="raise KeyError(uuid.uuid4())",
            took="raise TimeoutError(f'gave up after {time.perf_counter() % 1:.4f}s')",
            elapsed="elapsed = 1 + time.perf_counter() % 1\n    assert elapsed < 0.5",
        ),
        {},
        [OLD] * 8,
    ),
    breaks(
        "values that only look as if they varied",
        PYTEST
        | suite(
            number="assert shop.total() == 12",
            mask="assert hex(shop.total()) == '0xff'",
            wait="assert f'retry in {shop.total()}s' == 'retry in 5s'",
            line="assert f'bad line {shop.total()}' == 'bad line 5'",
            port="assert f'shop.com:{shop.total()}' == 'shop.com:80'",
            ratio="assert shop.total() / 7 < 1",
        ),
        shop(total=11),
        [NEW] * 6,
    ),
    breaks("one test mended and another failing in a new way", PYTEST | shop(total=9, tax=3), shop(total=8), [NEW]),
    breaks("a module that no longer loads", PYTEST, {"shop.py": "import gone\n"}, [NEW], complete=False),
    Scenario("a renamed recipe", BROKEN, {"dsh-checks.json": {"checks": {"unit": {"run": "pytest -q"}}}}, [OLD]),
    # Diagnostics.
    Scenario("ruff: shifted and renamed", RUFF, {"cart.py": None, "basket.py": "# Baskets\n" + RUFF["cart.py"]}, [OLD]),
    breaks("ruff: one more copy", RUFF, {"cart.py": RUFF["cart.py"] + UNDEFINED("two")}, [OLD, NEW]),
    breaks("ruff: one mended, a copy added elsewhere", RUFF, {"cart.py": FILLER + "print(missing)\n"}, [NEW]),
    breaks(
        "ruff: a change breaks a line that it does not touch",
        RUFF | {"cart.py": "missing = 1\n" + RUFF["cart.py"]},
        RUFF,
        [NEW],
    ),
    Scenario(
        "mypy: a message that names a shifted line",
        MYPY | {"cart.py": "def a(): ...\ndef a(): ...\n"},
        {"cart.py": "# Carts\ndef a(): ...\ndef a(): ...\n"},
        [OLD],
    ),
    breaks("mypy: one more copy", MYPY, {"cart.py": MYPY["cart.py"] + MISTYPED("two")}, [OLD, NEW]),
    Scenario("tsc: shifted and renamed", TSC, {"cart.ts": None, "basket.ts": "// Baskets\n" + CART_TS}, [OLD]),
    breaks("tsc: one more copy", TSC, {"cart.ts": "export const tax: number = 'two'\n" + CART_TS}, [NEW, OLD]),
    Scenario("eslint: shifted", ESLINT, {"cart.js": "// Carts\n" + CART_JS}, [OLD]),
    breaks("eslint: a copy in another file", ESLINT, {"till.js": CART_JS}, [OLD, NEW]),
    Scenario("vitest: shifted", VITEST | js_shop(total=9), js_suite(first="", total=JS_TOTAL), [OLD]),
    breaks("vitest: broken", VITEST, js_shop(total=9), [NEW]),
    breaks(
        "vitest: only the diff tells two failures apart",
        VITEST | js_suite(order="expect(order).toEqual({ ...order, to: { city: 'Rome' } })"),
        js_shop(city="Bern"),
        [NEW],
    ),
    # Flakes.
    Scenario("flaky in the base's stored runs", RACY, {}, [FLAKY], past=stored(2), luck={"main": "x.", "change": "x"}),
    Scenario("flaky on an earlier commit", RACY, {}, [FLAKY], past=flaked_earlier, luck={"main": "x.", "change": "x"}),
    Scenario("flaky in reruns of the base", RACY, {}, [FLAKY], luck={"main": ".x", "change": "x"}),
    breaks(
        "intermittent only on the change",
        PYTEST,
        RACY_SHOP,
        [UNKNOWN],
        luck={"change": "x"},
        reason="intermittent; never seen on main",
    ),
    breaks(
        "a flaky test that now always fails",
        RACY,
        {"luck.py": LUCK + "\nunlucky = lambda: True\n"},
        [UNKNOWN],
        past=flaked_earlier,
        luck={"main": "x."},
        reason="known to be flaky, but failed in all",
    ),
    Scenario(
        "a flaky test that cannot be retried",
        RACY | recipe("pytest -q", rerun=False),
        {},
        [UNKNOWN],
        past=flaked_earlier,
        luck={"main": "x.", "change": "x"},
        decidable=False,
        reason="could not be retried on this change (reruns are off",
    ),
    breaks("a flaky test that now fails differently", RACY, shop(total=9), [NEW], past=stored(2), luck={"main": "x."}),
    breaks(
        "a test that passes alone and fails in the suite",
        PYTEST,
        suite("test_a.py", leak="shop.total = lambda: 9"),
        [NEW],
    ),
    # Infrastructure.
    Scenario("a full disk", script(DISK_FULL), {}, [INFRA], complete=False),
    Scenario(
        "a package index that is down",
        script("exit('npm error 503 Service Unavailable - GET https://registry.example/a')"),
        {},
        [INFRA],
        complete=False,
    ),
    Scenario(
        "a disk that is full for one run",
        PYTEST | suite(save=f"if unlucky(): {DISK_FULL}"),
        {},
        [INFRA],
        luck={"change": "x"},
    ),
    breaks("a change that fills the disk", script(""), script(DISK_FULL), [NEW], complete=False),
    breaks(
        "a test that asserts on such words",
        PYTEST | suite(words="assert shop.total() == 10, 'No space left on device'"),
        shop(total=9),
        [NEW],
    ),
    breaks("a change that uses up memory", PYTEST, shop(total="bytearray(1 << 60)"), [NEW]),
    breaks(
        "a change that hangs",
        script("") | recipe("python build.py", timeoutMs=1000),
        {"build.py": "import time; time.sleep(60)"},
        [NEW],
        complete=False,
    ),
    breaks(
        "a recipe edited to print such words",
        script(""),
        recipe("echo No space left on device; exit 1"),
        [UNKNOWN],
        complete=False,
    ),
    breaks(
        "a test that the change makes raise them",
        PYTEST,
        {"shop.py": shop()["shop.py"].replace("return 10", DISK_FULL)},
        [NEW],
    ),
    # What counts as evidence.
    Scenario(
        "a push's run is evidence",
        IN_STOCK,
        {},
        [OLD],
        past=ran_in_ci("push"),
        env={"STOCK": "none"},
        args=("--budget", "0"),
    ),
    breaks("a pull request's run is not", IN_STOCK, shop(total=9), [NEW], past=ran_in_ci("pull_request")),
    breaks("nor is a run outside CI", IN_STOCK, shop(total=9), [NEW], past=ran_locally),
    breaks("nor is a dirty tree's", PYTEST, shop(total=9), [NEW], past=ran_with_uncommitted_edits),
    breaks(
        "nor is another variant's",
        IN_STOCK,
        shop(total=9),
        [NEW],
        past=stored(WHYRED_VARIANT="windows", STOCK="none"),
        env={"WHYRED_VARIANT": "linux"},
    ),
    breaks(
        "an edited recipe cannot excuse itself",
        IN_STOCK,
        recipe("pytest -q", env={"STOCK": "none"}),
        [UNKNOWN],
        reason="recipe",
    ),
    breaks(
        "an edit to one recipe leaves the others their evidence",
        BROKEN,
        {"dsh-checks.json": {"checks": {"check": {"run": "pytest -q"}, "added": {"run": "exit 1"}}}},
        [OLD, UNKNOWN],
    ),
    Scenario(
        "reruns are off",
        BROKEN | recipe("pytest -q", rerun=False),
        {},
        [UNKNOWN],
        decidable=False,
        reason="reruns are off",
    ),
    Scenario("the budget is spent", BROKEN, {}, [UNKNOWN], args=("--budget", "0"), decidable=False, reason="budget"),
    Scenario(
        "the base outlasts the budget",
        PYTEST | suite(slow="time.sleep(60 * unlucky())\n    assert 0"),
        {},
        [UNKNOWN],
        luck={"main": "x"},
        args=("--budget", "1"),
        decidable=False,
    ),
]
