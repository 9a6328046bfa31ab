"""A test that already fails on main does not hide a second failure inside it."""

import shutil

import pytest

from tests.e2e.gate.project import GO_MODULE

SUBTESTS = """\
import unittest, tax

class TaxTest(unittest.TestCase):
    def test_rates(self):
        for country, rate in {"de": 19, "fr": 20, "it": 22}.items():
            with self.subTest(country=country):
                self.assertEqual(tax.RATES[country], rate)
"""
# Playwright's JUnit report names the browser only in the suite's `hostname`.
PLAYWRIGHT_STUB = """\
#!/usr/bin/env python3
FAILURE = '<failure message="total.spec.js:3:1 shows the total">Error: expect(received).toBe(expected)</failure>'
broken_browser = open("broken_browser.txt").read()
with open("out.xml", "w") as report:
    report.write('<testsuites tests="2" failures="1">')
    for browser in ("chromium", "webkit"):
        count = int(browser == broken_browser)
        report.write(f'<testsuite name="total.spec.js" hostname="{browser}" tests="1" failures="{count}">')
        report.write(f'<testcase name="shows the total" classname="total.spec.js">{FAILURE * count}</testcase>')
        report.write("</testsuite>")
    report.write("</testsuites>")
raise SystemExit(1)
"""
GO_COUNTER = """\
package shop

type Counter struct{ Level, Hits int }

func (c *Counter) Add() { c.Level++ }
func (c *Counter) Log() { %s }
"""
GO_RACE_TEST = """\
package shop

import "testing"

func TestAdd(t *testing.T) {
	counter, done := &Counter{}, make(chan bool)
	go func() { counter.Add(); counter.Log(); done <- true }()
	counter.Add()
	counter.Log()
	<-done
}
"""
GO_TABLE_TEST = """\
package shop

import "testing"

func TestRows(t *testing.T) {
	for index := 0; index < 24; index++ {
		if !IsValid(index) {
			t.Errorf("IsValid(%d) returned false, but the expected value is true", index)
		}
	}
}
"""
# Seven wrong prices fill the part of the difference that pytest prints.
PRICES = "PRICES = {f'sku{index:02}': 11 if index < 7 else 10 for index in range(30)}\n"
PRICES_TEST = """\
import prices

def test_prices():
    actual = sorted(prices.PRICES.items())
    assert actual == [(f"sku{index:02}", 10) for index in range(30)]
"""


def test_old_subtest_failure_does_not_hide_new_ones(project):
    project.commit_base("pytest -q", {"tax.py": "RATES = dict(de=16, fr=20, it=22)\n", "test_tax.py": SUBTESTS})
    project.commit_change({"tax.py": "RATES = dict(de=16, fr=0, it=0)\n"})
    project.run_gate().assert_blocked("new", "in another way")


def test_failure_in_one_browser_does_not_excuse_another(project):
    files = {
        "package.json": {"name": "shop"},
        "node_modules/.bin/playwright": PLAYWRIGHT_STUB,
        "broken_browser.txt": "webkit",
    }
    project.commit_base("node_modules/.bin/playwright test", files, reports=["out.xml"])
    project.run_shell("chmod +x node_modules/.bin/playwright")
    project.commit_change({"broken_browser.txt": "chromium"})
    result = project.run_gate()
    result.assert_blocked("new", "in another way")
    assert result.check["complete"]


@pytest.mark.skipif(not shutil.which("gcc"), reason="go test -race needs gcc")
def test_old_data_race_does_not_hide_a_second_one(project):
    project.environ |= {"CGO_ENABLED": "1", "CC": "gcc"}
    files = {"go.mod": GO_MODULE, "counter.go": GO_COUNTER % "", "counter_test.go": GO_RACE_TEST}
    project.commit_base("go test -vet=off -race ./...", files)
    project.commit_change({"counter.go": GO_COUNTER % "c.Hits++"})
    project.run_gate("--budget", "200").assert_blocked("new", "in another way")


def test_old_rows_of_a_table_test_do_not_hide_a_new_one(project):
    source = "package shop\n\nfunc IsValid(index int) bool { return %s }\n"
    files = {"go.mod": GO_MODULE, "rows.go": source % "index == 12", "rows_test.go": GO_TABLE_TEST}
    project.commit_base("go test ./...", files)
    project.commit_change({"rows.go": source % "false"})
    project.run_gate().assert_blocked("new", "in another way")


def test_new_difference_in_the_truncated_part_of_a_comparison_is_not_excused(project):
    project.commit_base("pytest -q", {"prices.py": PRICES, "test_prices.py": PRICES_TEST})
    project.commit_change({"prices.py": PRICES + "PRICES['sku20'] = -999\n"})
    project.run_gate().assert_blocked("new", "differs in the part that the runner truncates")


def test_truncated_comparison_that_is_unchanged_is_excused(project):
    project.commit_base("pytest -q", {"prices.py": PRICES, "test_prices.py": PRICES_TEST})
    project.commit_change({"prices.py": PRICES + "CURRENCY = 'EUR'\n"})
    result = project.run_gate()
    result.assert_excused()
    assert "Use -v to get more diff" in result.report_text
