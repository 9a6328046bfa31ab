"""The values of `Check.incomplete_reason` that parsers give: the cause, then the change that would fix it."""

FIX_REPORT = "Make the command write a whole, well-formed report."
UNPARSED_OUTPUT = (
    "Part of the output was not parsed, so it may hold other failures. "
    "Make the tool write a report, such as JUnit XML or SARIF, and list it in the recipe's `reports`."
)
UNCONFIRMED_OUTPUT = (
    "The {tool} output has no closing totals that confirm what was read, so other failures may be missing. "
    "Let the tool run to its end and print its totals, or use its JSON, SARIF or JUnit report."
)
TOTALS_DISAGREE = (
    "The totals in the {tool} output differ from the failures that it describes. "
    "Use a reporter that describes every failure, and do not filter its output."
)
STOPPED_EARLY = "{tool} stopped before it ran every test. Remove any bail option, or fix what ended the run."
COVERAGE_THRESHOLD = (
    "A coverage threshold was missed, which no failed test accounts for. Check coverage in a recipe of its own."
)
COMPILER_ERRORS = "An error prevented the remaining code from being checked. Fix it, so that the rest is checked."
WORKSPACE_RUNNER = (
    "The workspace runner failed, so other packages may not have run. Give each package a recipe of its own."
)
UNDESCRIBED_SUITE = (
    "The JSON report counts a failed suite that it does not describe, such as one whose hook failed. "
    "Use the default or the JUnit reporter."
)
HOOK_OUTPUT = (
    "The {tool} output has `{line}` after the last test, so a suite-level hook may have failed the run too. "
    "Move that check into a test or a recipe of its own, or stop printing the line if it is harmless."
)

PYTEST_MAXFAIL = "pytest stopped at its failure limit, so later tests did not run. Remove -x and --maxfail."
PYTEST_COLLECTION = (
    "pytest stopped at a collection error, so no test ran. Fix the error, or add --continue-on-collection-errors."
)
PYTEST_CONFTEST = "pytest could not load a conftest.py, so no test ran. Fix the error in that file."
PYTEST_INTERRUPTED = "pytest was interrupted or a worker crashed, so some tests did not run. Fix what ended the run."
PYTEST_NO_TOTALS = "pytest printed no totals, so its output may be cut off. Use -q instead of -qq, and let it finish."
CARGO_FAIL_FAST = "cargo test stops after the first test binary that fails. Add --no-fail-fast."
CARGO_HARNESS = (
    "A test target printed no libtest results, as with `harness = false`. Run that target in a recipe of its own."
)
CARGO_TARGET = (
    "cargo counts a failed target that has no failed test, as when an exit handler or a sanitizer fails it. "
    "Fix that target's error."
)
GO_PANIC = "A panic or timeout ended a Go test binary, so its later tests did not run. Fix or skip that test."
GO_PACKAGE = (
    "A Go package did not build, exited early or failed outside its tests, so failures may be missing. "
    "Fix that package's error."
)
MOCHA_HOOK = "A Mocha hook failed, so the tests that depend on it did not run. Fix the hook."
TAP_EXIT_CODE = "A test file exited with a failure code and reported no error. Fix what ends its process."
