import json
from datetime import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.settings import load
from checks.errors import InputError
from digest.settings import DigestSettings, from_dsh

WEEKDAYS = (1, 2, 3, 4, 5)
SAVED = {"time": "07:30", "days": [6, 0, 0], "timeZone": "Asia/Kolkata", "limit": "25", "blocks": {"coderabbit": True}}


@pytest.mark.parametrize(
    ("key", "spellings", "meant"),
    [
        ("time", ["9:30", "09.30", " 09:30:00 ", "0930", "9h30", "9:30 AM", 9.3, time(9, 30)], time(9, 30)),
        ("time", ["12am", "0:00", 0], time(0)),
        ("time", ["9pm", 21], time(21)),
        (
            "days",
            ["Mon-Fri", "monday to FRIDAY", "Mon \u2013 Fri", "weekdays", "1-5", ["mon-wed", "Thurs", 5]],
            WEEKDAYS,
        ),
        ("days", ["Fri-Sun", [0, 6, 5, 5], "sat, sun fri"], (0, 5, 6)),
        ("days", [0, [0], "Sunday"], (0,)),
        ("days", ["daily", "Every day", "Mon-Sun"], tuple(range(7))),
        ("time_zone", ["america/new_york", " AMERICA/New York "], "America/New_York"),
        ("limit", ["15", 15.0], 15),
        ("enabled", ["off", "No", False], False),
        ("blocks", ["Jira_Active", ["jira-active"]], {"*": False, "jira-active": True}),
        ("to", ["a b, c", ["a b", " c", "c"]], ["a b", "c"]),
    ],
)
def test_values_are_read_as_people_write_them(key, spellings, meant):
    for spelling in spellings:
        settings = DigestSettings(**{key: spelling})
        assert (getattr(settings, key), settings.warnings) == (meant, []), spelling


@pytest.mark.parametrize(
    ("key", "value"),
    [
        *[("time", value) for value in ("24:00", "9:60", "13pm", "noonish")],
        *[("days", value) for value in ("someday", "Mon-", 7, [])],
        *[("time_zone", value) for value in ("Europe/Berln", "../etc/passwd", "localtime")],
        *[("limit", value) for value in (0, 51, True, "ten")],
        ("enabled", "perhaps"),
        ("blocks", 5),
    ],
)
def test_bad_value_falls_back_alone_with_a_warning_that_names_it(key, value):
    settings = DigestSettings(**{key: value}, to="team")
    assert settings.model_dump() == DigestSettings(to="team").model_dump()
    assert (
        settings.warnings[0].replace('"', "").lower().startswith(f"{key}: {'no day' if value == [] else value}".lower())
    )


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_dsh_file_is_used_as_it_is(tmp_path, encoding):
    file = tmp_path / "settings.json"
    file.write_text(json.dumps(SAVED | {"to": "elsewhere"}, indent=2), encoding=encoding, newline="\r\n")
    found = from_dsh(file)
    assert (found.time, found.days, found.time_zone, found.limit) == (time(7, 30), (0, 6), "Asia/Kolkata", 25)
    assert (found.blocks, found.to, found.warnings) == ({"coderabbit": True}, [], [])


@pytest.mark.parametrize(
    "content", [None, b"", b"[]", b"\xff{", b"[" * 100_000, rb'{"blocks": ["\ud800"]}'], ids=range(6)
)
def test_unreadable_dsh_file_gives_the_defaults_and_says_so(tmp_path, content):
    file = tmp_path / "settings.json"
    if content is not None:
        file.write_bytes(content)
    assert from_dsh(file).days == WEEKDAYS
    assert "settings.json cannot be read" in from_dsh(file).warnings[0]


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=3),
    max_leaves=3,
)


@given(st.sampled_from(["time", "days", "time_zone", "limit", "blocks", "enabled"]), JSON)
def test_any_value_gives_settings_that_read_back_the_same(key, value):
    dumped = DigestSettings(**{key: value}).model_dump(mode="json")
    assert dumped["days"]
    assert DigestSettings(**dumped).model_dump(mode="json") == dumped


def loaded(tmp_path, text):
    (tmp_path / "whyred.toml").write_text(text, encoding="utf-8")
    return load(tmp_path / "whyred.toml")


def test_table_outranks_its_dsh_file_and_keeps_its_warnings(tmp_path):
    (tmp_path / "dsh.json").write_text(json.dumps(SAVED))
    table = 'settings_file = "dsh.json"\ntime = 8.15\nlimit = 0\nblocks = { pass-rate = false }'
    found = loaded(tmp_path, f"[digests.a]\n{table}").digests["a"]
    assert (found.time, found.days, found.limit) == (time(8, 15), (0, 6), 25)
    assert found.blocks == {"coderabbit": True, "pass-rate": False}
    assert len(found.warnings) == 1


def test_mistyped_person_is_neither_someone_else_nor_the_team(tmp_path):
    people = loaded(tmp_path, '[people.lead]\nGitHub = "@lead-login"\n[people.blank]\ngithub = " "').people
    assert DigestSettings(person="Lead").accounts(people) == {"github": "lead-login"}
    assert DigestSettings().accounts(people) == {}
    for person in ("leed", "blank", " "):
        with pytest.raises(InputError, match="is not sent"):
            DigestSettings(person=person).accounts(people)


@pytest.mark.parametrize(
    ("text", "error"),
    [('[digests.a]\npersn = "x"', "Did you mean person"), ('[people.a]\ngithib = "x"', "under the keys github")],
)
def test_mistyped_key_is_refused(tmp_path, text, error):
    with pytest.raises(InputError, match=error):
        loaded(tmp_path, text)


@pytest.mark.parametrize(("machine", "meant"), [(":Asia/Tokyo", "Asia/Tokyo"), ("XYZ-3", "UTC")])
def test_dsh_file_with_no_zone_means_the_machines(tmp_path, monkeypatch, machine, meant):
    monkeypatch.setenv("TZ", machine)
    (file := tmp_path / "settings.json").write_text("{}")
    assert (from_dsh(file).time_zone, from_dsh(file).warnings, DigestSettings().time_zone) == (meant, [], "UTC")
