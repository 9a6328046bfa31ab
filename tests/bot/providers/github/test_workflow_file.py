import pytest

from bot.providers.github.workflow_file import find_history_doubt

WORKFLOW = """\
concurrency:
  group: ${{{{ github.ref }}}}
{top}
jobs:
  test:
    {job}
    steps:
      - {before}
      - uses: acme/whyred@v1
      - if: github.event_name == 'push'
        run: ./upload
  deploy:
    if: github.ref == 'refs/heads/main'
    strategy:
      matrix:
        region: [eu, us]
"""
DEFAULTS = {"top": "", "job": "runs-on: ubuntu-latest", "before": "run: npm ci"}


@pytest.mark.parametrize(
    ("parts", "expected"),
    [
        ({}, None),
        ({"job": "if: github.event_name != 'schedule'"}, None),
        ({"before": "uses: actions/checkout@v5\n        with:\n          ref: ${{ github.head_ref }}"}, None),
        ({"top": "env:\n  BRANCH: ${{ github.head_ref || github.ref_name }}"}, None),
        ({"top": "env:\n  BUCKET: ${{ github.event_name == 'push' && 'live' || 'test' }}"}, "github.event_name"),
        ({"before": "if: github.event_name == 'pull_request'\n        run: ./seed"}, "github.event_name"),
        ({"job": "strategy: {matrix: {os: [linux, macos]}}"}, "another matrix leg"),
    ],
)
def test_stored_run_is_doubted_if_the_job_can_differ_before_whyred_runs(parts, expected):
    doubt = find_history_doubt("test", WORKFLOW.format(**DEFAULTS | parts), has_variant=False)
    assert expected in doubt if expected else doubt is None
