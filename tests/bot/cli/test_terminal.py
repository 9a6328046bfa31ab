from bot.cli.terminal import SHOWN, render
from checks.report import Check, Failure, Report


def test_warnings_and_the_cases_of_one_test_do_not_crowd_out_another():
    warnings = [Failure(file="a.js", rule=f"rule-{n}", severity="warning", message="Odd") for n in range(SHOWN)]
    cases = [Failure(file="a.py", test=f"a.py::test_total[{n}]", message="no") for n in range(SHOWN)]
    last = Failure(file="b.js", test="b.js › taxes", message="no")
    failures = [each.model_copy(update={"verdict": "new"}) for each in (*warnings, *cases, last)]
    text = render(Report(ok=False, checks=[Check(name="test", status="failed", failures=failures)]))
    assert "b.js · taxes" in text
    assert "rule-" not in text
    assert f"and {SHOWN + 1} more" in text
