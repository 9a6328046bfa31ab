import json

import pytest

from checks import globs, recipes
from checks.errors import InputError


def load(document):
    return recipes.loads(document if isinstance(document, bytes) else json.dumps(document).encode(), "dsh-checks.json")


def one(**keys):
    return {"checks": {"test": {"run": "pytest", **keys}}}


@pytest.mark.parametrize(
    ("given", "expected"),
    [(90000, 90000), ("5000", 5000), (" 1e3 ", 1000), ("0x10", 16), (1500.9, 1500)]
    + [(junk, 600_000) for junk in (0, -1, 0.5, None, "", "soon", "1_000", "Infinity", "NaN", {}, [], False)],
)
def test_timeout_is_coerced_and_junk_means_the_default(given, expected):
    assert load(one(timeoutMs=given)).checks["test"].timeout_ms == expected


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({}, None),
        ({"parse": None}, None),
        ({"parse": "generic"}, "generic"),
        ({"parse": "tsc", "format": "ruff"}, "ruff"),
    ],
)
def test_format_outranks_parse_and_is_otherwise_detected(keys, expected):
    assert load(one(**keys)).checks["test"].format == expected


def test_unknown_keys_are_ignored_at_both_levels():
    assert load(one(name=[3], timeout=5, colour="red") | {"$schema": "x", "version": 9}) == load(one())


def test_a_key_in_another_case_is_ignored_with_its_right_spelling():
    loaded = load(one(timeout_ms=5, CWD="web") | {"Parallel ": True})
    assert loaded.model_dump() == load(one()).model_dump()
    assert [note.split("`")[1] for note in loaded.notes] == ["parallel", "timeoutMs", "cwd"]
    assert "checks.test.CWD is ignored" in loaded.notes[-1]


@pytest.mark.parametrize("glob", [r"app\**", r".\app\*\*.ts", " app/** ", r"app/\[id\]/*.ts"])
def test_a_glob_with_backslashes_or_padding_still_matches(glob):
    recipe = load(one(paths=glob, reports=glob)).checks["test"]
    assert globs.any_match(recipe.paths, "", ["app/[id]/page.ts"])
    assert globs.matcher(recipe.reports, "")("app/[id]/page.ts")


def test_case_and_spaces_in_values_do_not_matter():
    typed = load(one(format=" JUnit", cwd="web ") | {"tickets": "SHOP, OPS"})
    assert typed == load(one(format="junit", cwd="web") | {"tickets": ["SHOP", "OPS"]})


def test_our_keys_take_what_people_type():
    recipe = load(one(reports="a.xml", env={"N": 1, "ON": True}, cwd="web\\app", needs=None)).checks["test"]
    assert (recipe.reports, recipe.env, recipe.cwd, recipe.needs) == (
        ["a.xml"],
        {"N": "1", "ON": "true"},
        "web/app",
        [],
    )


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_means_the_same(encoding):
    assert list(load('{"checks":\r\n{"é": {"run": "x"}}}\r\n'.encode(encoding)).checks) == ["é"]


def test_integer_like_names_come_first_as_in_javascript():
    names = ["b", "10", "01", "2", "-1", "4294967295", "a"]
    loaded = load({"checks": {name: {"run": "x"} for name in names}})
    assert list(loaded.checks) == ["2", "10", "b", "01", "-1", "4294967295", "a"]


@pytest.mark.parametrize(
    ("document", "message"),
    [
        (b"", "not valid JSON"),
        (b'{"checks": {},}', "line 1"),
        (b'{"checks": NaN}', "NaN is not a JSON value"),
        (b'{"checks": "\xe9"}', "Save it as UTF-8"),
        pytest.param(b"[" * 500_000, "nested too deeply", id="deep"),
        pytest.param(b" " * (2 << 20), "larger than 1 MiB", id="large"),
        ([], 'no "checks" object'),
        ({"checks": [{"id": "rule"}]}, "may belong to another tool"),
        ({"checks": {}}, "holds no recipes"),
        ({"checks": {"": {"run": "x"}}}, "empty name"),
        ({"checks": {"test": "pytest"}}, "checks.test must be an object"),
        ({"checks": {"test": {}}}, "checks.test.run is missing"),
        (one(run="  "), "checks.test.run is empty. Give the command to run."),
        (one(run=["pytest"]), "checks.test.run must be a string"),
        (one(parse="Pytest"), "tsc, biome, eslint, vitest, jest, pytest, generic"),
        (one(format="nope"), "checks.test.format must be one of"),
        (one(needs=["build"]), "no 'build', which 'test' needs"),
        (one(needs=["test"]), "cycle: test needs test"),
        (one(cwd="/srv"), "absolute"),
        (one(cwd="\0"), "checks.test.cwd holds a control character"),
        (one(paths="web\tests"), "checks.test.paths holds a control character. Separate folders with /."),
        (one(cwd="\ud800"), "surrogates not allowed"),
        (one(parse=3, env=[]), "checks.test.parse must be one of"),
    ],
)
def test_a_bad_file_gets_one_message_that_names_it(document, message):
    with pytest.raises(InputError, match=r"^dsh-checks\.json") as error:
        load(document)
    assert message in str(error.value)


CHAIN = {"checks": {"e2e": {"run": "x", "needs": ["build"]}, "all": {"run": "x"}, "build": {"run": "x"}}}


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ([], "e2e all build"),
        (["all"], "e2e all build"),
        ([""], "e2e all build"),
        (["e2e"], "e2e build"),
        (["build"] * 2, "build"),
    ],
)
def test_selection_adds_needs_and_keeps_file_order(names, expected):
    assert [recipe.name for recipe in load(CHAIN).select(names)] == expected.split()


def test_an_unknown_recipe_lists_the_known():
    with pytest.raises(InputError, match=r"'rm -rf'.*e2e, all, build"):
        load(CHAIN).select(["rm -rf"])


def test_the_file_is_found_upward_but_not_above_the_repository(tmp_path):
    (deep := tmp_path / "shop" / "src").mkdir(parents=True)
    (tmp_path / recipes.FILE_NAME).touch()
    assert recipes.find(deep, deep.parent) is None
    assert recipes.find(deep, tmp_path) == tmp_path / recipes.FILE_NAME


def test_an_absent_file_suggests_init(tmp_path):
    with pytest.raises(InputError, match="whyred init"):
        recipes.load(tmp_path / recipes.FILE_NAME)


@pytest.mark.parametrize(
    ("document", "place"),
    [
        (one() | {"parallel": "false"}, "parallel must be true or false"),
        (one() | {"setup": ["npm", "ci"], "notes": "theirs"}, "setup must be a string"),
        (one(env=["A=1"]), "checks.test.env must be an object"),
        (one(needs=[{}, {}]), "checks.test.needs.0 must be a string"),
        (one(fix=True), "checks.test.fix must be a string"),
        (one(format={"style": "long"}), "checks.test.format must be a string"),
    ],
)
def test_one_of_our_keys_with_another_type_is_ignored_with_a_note(document, place):
    loaded = load(document)
    assert loaded.model_dump() == load(one()).model_dump()
    [note] = loaded.notes
    assert place in note
