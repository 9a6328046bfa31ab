"""A fingerprint tells apart the tests that share an id."""

import json

import pytest


def build_tap(tests):
    points = [f"{'not ' * failed}ok {index + 1} - {name}" for index, (name, failed) in enumerate(tests)]
    return "\n".join(["TAP version 13", *points, f"1..{len(tests)}"])


def build_junit(tests):
    cases = [f'<testcase name="{name}">{"<failure>wrong</failure>" * failed}</testcase>' for name, failed in tests]
    return f'<testsuite tests="{len(tests)}">{"".join(cases)}</testsuite>'


def build_vitest(listing):
    return "\n".join([" RUN  v3.0.0 /ci/shop", *listing, "⎯⎯ Failed Tests 1 ⎯⎯", " FAIL  a.js > group > row", "Error"])


def build_vitest_default(tests):
    listing = [f"     {'✓×'[failed]} {name} 1ms" for name, failed in tests]
    return build_vitest([" ❯ a.js (2 tests | 1 failed) 1ms", "   ❯ group (2)", *listing])


def build_vitest_without_groups(tests):
    return build_vitest_default(tests).replace("   ❯ group (2)\n", "")


def build_vitest_verbose(tests):
    return build_vitest([f" {'✓×'[failed]} a.js > group > {name} 1ms" for name, failed in tests])


def build_jest(tests):
    listing = [f"    {'✓✕'[failed]} {name} (1 ms)" for name, failed in tests]
    return "\n".join(["FAIL ./a.test.js", "  group", *listing, "", "  ● group › row", "", "    wrong"])


def build_jest_json(tests):
    cases = [{"title": name, "status": "failed" if failed else "passed"} for name, failed in tests]
    return json.dumps({"numTotalTests": len(tests), "testResults": [{"name": "a.js", "assertionResults": cases}]})


def build_mocha(tests):
    cases = [{"fullTitle": name, "err": {"message": "wrong"} if failed else {}} for name, failed in tests]
    return json.dumps({"stats": {"passes": len(tests) - 1, "failures": 1}, "tests": cases})


def build_rspec(tests):
    examples = [
        {"id": f"a.rb[1:{index}]", "full_description": name, "status": "failed" if failed else "passed"}
        for index, (name, failed) in enumerate(tests)
    ]
    return json.dumps({"examples": sorted(examples, key=lambda example: example["status"])})


def build_dart(tests):
    events = [{"type": "start", "protocolVersion": "0.1.1"}]
    for index, (name, failed) in enumerate(tests):
        events.append({"type": "testStart", "test": {"id": index, "name": name}})
        events.append({"type": "testDone", "testID": index, "result": "failure" if failed else "success"})
    return "\n".join(json.dumps(event | {"time": 1}) for event in [*events, {"type": "done", "success": False}])


def build_pytest(arguments):
    trace = f"{arguments}\n\n    def test_a(plan, seed):\n>       assert 0\nE       assert 0\n\ntest_a.py:3: Error"
    return f"=== FAILURES ===\n___ test_a[plan0] ___\n\n{trace}\n=== 1 failed in 0.1s ==="


def build_pytest_junit(arguments):
    failure = f"<failure><![CDATA[{arguments}\n\n>       assert 0\nE       assert 0\n\ntest_a.py:3: Error]]></failure>"
    return (
        f'<testsuite name="pytest"><testcase classname="test_a" name="test_a[plan0]">{failure}</testcase></testsuite>'
    )


@pytest.mark.parametrize(
    "build",
    [
        build_tap,
        build_junit,
        build_vitest_default,
        build_vitest_without_groups,
        build_vitest_verbose,
        build_jest,
        build_jest_json,
        build_mocha,
        build_rspec,
        build_dart,
    ],
)
def test_fingerprint_depends_on_namesakes_only(read, build):
    def get_fingerprint(*tests):
        (failure,) = read(build(tests)).failures
        return failure.fingerprint

    failed, passed, other = ("row", True), ("row", False), ("other", False)
    assert get_fingerprint(failed, passed) != get_fingerprint(passed, failed)
    assert get_fingerprint(passed, failed) == get_fingerprint(other, passed, other, failed, passed)
    assert get_fingerprint(failed) == get_fingerprint(other, failed)


@pytest.mark.parametrize("build", [build_pytest, build_pytest_junit])
@pytest.mark.parametrize(
    ("first", "second", "is_equal"),
    [
        ("plan = {'name': 'legacy'}", "plan = {'name': 'pro'}", False),
        ("seed = 1, plan = [1]", "seed = 1, plan = [2]", False),
        ("plan = [1], seed = 1", "plan = [1]\nseed = 2", True),
        ("plan = <Plan object at 0x7f0011223344>", "plan = <Plan object at 0x7f0055667788>", True),
        ("plan = [<Plan ...3344>]", "plan = [<Plan ...7788>]", True),
        ("plan = datetime(2026, 1, 2, 3, 4, 5, 6)", "plan = datetime(2026, 1, 2, 3, 4, 9, 87)", True),
    ],
)
def test_fingerprint_has_the_argument_behind_an_index_based_id(read, build, first, second, is_equal):
    fingerprints = {read(build(arguments)).failures[0].fingerprint for arguments in (first, second)}
    assert (len(fingerprints) == 1) is is_equal


def test_namesakes_are_found_in_a_workspace_package(read):
    fingerprints = set()
    for outcomes in ((True, False), (False, True)):
        lines = build_tap([("row", failed) for failed in outcomes]).split("\n")
        output = "\n".join(["packages/api test$ node --test", *(f"packages/api test: {line}" for line in lines)])
        fingerprints.add(read(output).failures[0].fingerprint)
    assert len(fingerprints) == 2
