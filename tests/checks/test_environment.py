import os
import sys

import pytest

from checks.environment import for_recipes


def test_recipes_get_no_setting_token_or_control_variable(tmp_path):
    withheld = dict.fromkeys(["WHYRED_URL", "INPUT_FAIL-ON", "GITHUB_ENV", "GITHUB_OUTPUT", "ACTIONS_RESULTS_URL"], "x")
    withheld |= {
        "GH_TOKEN": "short",
        "CI_JOB_TOKEN": "0123456789",
        "ALIAS": "short",
        "PIP": "https://ci:0123456789@host",
    }
    kept = {"CI": "true", "GITHUB_SHA": "abc", "NPM_TOKEN": "theirs", "TITLE": "a short one", "EMPTY": ""}
    assert for_recipes(withheld | kept | {"GITHUB_TOKEN": ""}, tmp_path) == kept | {"PYTHONUNBUFFERED": "1"}


@pytest.mark.parametrize(("venv", "stays"), [("tools/whyred", False), ("shop/.venv", True)])
def test_whyreds_environment_is_taken_out_unless_it_is_the_projects(tmp_path, monkeypatch, venv, stays):
    monkeypatch.setattr(sys, "prefix", str(tmp_path / venv))
    own, other = str(tmp_path / venv / "bin"), str(tmp_path / "bin")
    environ = for_recipes({"PATH": own + os.pathsep + other, "VIRTUAL_ENV": sys.prefix}, tmp_path / "shop")
    assert environ["PATH"].split(os.pathsep) == ([own, other] if stays else [other])
    assert ("VIRTUAL_ENV" in environ) == stays
