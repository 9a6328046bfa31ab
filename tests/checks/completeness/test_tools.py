import pytest

THRESHOLDS = {"vitest.config.ts": "export default { test: { coverage: { thresholds: { lines: 90 } } } }"}
DECLARATION = {"compilerOptions": {"declaration": True}}
NEXTEST = {".config/nextest.toml": "[profile.ci]\nfail-fast = false\n"}


@pytest.mark.parametrize(
    ("command", "outputs", "files"),
    [
        ("pytest -rxXs --maxfail=5", "pytest", {"pytest.ini": "[pytest]\naddopts = -q # -x\nmarkers =\n  -x"}),
        ("pytest --cov --cov-fail-under=80", "coverage-reached pytest", {}),
        ("pytest", "pytest", {".coveragerc": "[report]\nfail_under = 80"}),
        ("vitest run", "vitest", THRESHOLDS),
        ("jest", "jest", {"jest.config.js": "module.exports = {\n  // bail: 1,\n  bail: false }"}),
        ("c8 -r lcov node --import tsx --test --test-reporter=tap", "tap", {}),
        ("tape test/*.js", "tap", {}),
        ("eslint . --max-warnings 0", "eslint", {}),
        ("tsc --noEmit", "tsc", {}),
        ("tsc", "tsc", {"tsconfig.json": '{\n// "declaration": true\n/* "composite": true */}'}),
        (
            "tsc",
            "tsc",
            {"tsconfig.json": {"extends": "./a", "compilerOptions": {"declaration": False}}, "a.json": DECLARATION},
        ),
        ("tsc --declaration false", "tsc", {"tsconfig.json": DECLARATION}),
        ("tsc -b", "tsc", {"node_modules/typescript/package.json": {"version": "5.9.2"}}),
        ("./mvnw -B -fae -pl core clean test", "junit", {}),
        ("./gradlew test --continue", "junit", {}),
        ("dotnet test", "junit", {}),
        ("bundle exec rspec", "junit", {}),
        ("vendor/bin/phpunit", "junit", {"phpunit.xml": '<phpunit stopOnFailure="false"/>'}),
        ("cargo nextest run --profile ci", "junit", NEXTEST),
        ("gotestsum --junitfile out.xml", "junit", {}),
    ],
)
def test_tool_that_runs_to_its_end_is_complete(assess, command, outputs, files):
    check = assess(command, outputs, files)
    assert (check.complete, check.incomplete_reason) == (True, None)


@pytest.mark.parametrize(
    ("command", "outputs", "files", "expected"),
    [
        ("pytest -qx --junitxml=out.xml", "junit", {}, "`-qx`"),
        ("pytest --maxfail 1", "junit", {}, "`--maxfail 1`"),
        ("pytest --lf", "pytest", {}, "`--lf`"),
        ("export PYTEST_ADDOPTS=-x; pytest", "junit", {}, "`-x`"),
        ("pytest", "junit", {"pyproject.toml": '[tool.pytest.ini_options]\naddopts = [\n"-q",\n"-x",\n]'}, "`-x`"),
        ("pytest api/tests", "junit", {"api/tox.ini": "[pytest]\naddopts =\n  --sw"}, "`--sw`"),
        ("cd api && pytest", "junit", {"api/setup.cfg": "[tool:pytest]\naddopts = -x"}, "`-x`"),
        ("pytest --cov --no-cov-on-fail", "pytest", {".coveragerc": "[report]\nfail_under = 80"}, "`fail_under`"),
        ("coverage run -m pytest && coverage report", "pytest", {}, "`coverage report` only if"),
        ("vitest run --coverage", "vitest", THRESHOLDS, "`thresholds`"),
        ("vitest run", "junit", {"vite.config.ts": "import a from './base'", "base.ts": "{ bail: 1 }"}, "`bail`"),
        ("npm test -- --bail", "jest", {"package.json": {"scripts": {"test": "jest"}}}, "`--bail`"),
        ("jest", "jest", {"package.json": {"jest": {"bail": True}}}, "`bail`"),
        ("jest --config ci/jest.json", "jest", {"ci/jest.json": {"bail": 1}}, "`bail`"),
        ("mocha", "junit", {".mocharc.yml": "bail: true"}, "`bail`"),
        ("nyc tape a.js", "tap", {".nycrc": {"check-coverage": True}}, "a coverage threshold"),
        ("node run.js --test", "tap", {}, "`node run.js --test`"),
        ("playwright test", "junit", {"playwright.config.ts": "{ maxFailures: 3 }"}, "`maxFailures`"),
        ("eslint . --max-warnings 0", "eslint-warning", {}, "`--max-warnings 0`"),
        ("eslint . --quiet --max-warnings=9", "eslint", {}, "`--max-warnings=9`"),
        ("ruff check --fix --exit-non-zero-on-fix", "ruff", {}, "`--exit-non-zero-on-fix`"),
        ("tsc -b", "tsc", {}, "projects that depend"),
        ("tsc -d", "tsc", {}, "`declaration`"),
        ("tsc", "tsc", {"tsconfig.json": {"extends": "./base"}, "base.json": DECLARATION}, "`declaration`"),
        ("tsc -p web", "tsc", {"web/tsconfig.json": {"compilerOptions": {"composite": True}}}, "`composite`"),
        ("go test -failfast ./...", "go", {}, "`-failfast`"),
        ("GOFLAGS=-failfast go test ./...", "go", {}, "`-failfast`"),
        ("cargo nextest run", "junit", NEXTEST, "Add `--no-fail-fast`."),
        ("ctest --stop-on-failure", "junit", {}, "`--stop-on-failure`"),
        ("mvn test", "junit", {}, "Add `-fae`."),
        ("mvn -fae verify", "junit", {}, "remaining phases"),
        ("mvn -fae test", "junit maven-skipped", {}, "SKIPPED"),
        ("./gradlew test", "junit", {}, "Add `--continue`."),
        ("dotnet test /p:Threshold=80", "junit", {}, "`/p:Threshold`"),
        ("bundle exec rspec", "junit", {".rspec": "--color\n--fail-fast\n"}, "`--fail-fast`"),
        ("vendor/bin/phpunit", "junit", {"phpunit.xml": '<phpunit stopOnFailure="true"/>'}, "`stopOnFailure`"),
        ("pdm run pytest", "pytest", {"pyproject.toml": "[tool.pdm.scripts]\npytest = 'x'"}, "`pdm run pytest`"),
    ],
)
def test_tool_that_stops_early_or_has_a_second_gate_is_incomplete(assess, command, outputs, files, expected):
    check = assess(command, outputs, files)
    assert not check.complete
    assert expected in check.incomplete_reason


def test_options_come_from_the_recipe_and_from_the_environment(assess, monkeypatch):
    assert not assess("pytest", "junit", env={"PYTEST_ADDOPTS": "-x"}).complete
    monkeypatch.setenv("TEST_OPTIONS", "-q -x")
    assert not assess("pytest $TEST_OPTIONS", "junit").complete
