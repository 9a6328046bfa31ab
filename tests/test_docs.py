"""The manual's examples are valid, its links lead somewhere, and its reference names what the code has."""

import json
import re
import shlex
import tomllib
from datetime import timedelta
from functools import cache
from typing import NamedTuple
from urllib.parse import urlsplit

import click
import pytest
from check_jsonschema.builtin_schemas import get_builtin_schema
from jsonschema import Draft7Validator, validate
from markdown_it import MarkdownIt
from ruamel.yaml import YAML

from bot.cli import cli
from bot.commands.parsing import command_line, name_and_words
from bot.commands.table import COMMANDS
from bot.providers import HOSTS, TRACKERS, host_settings
from bot.settings import load
from bot.settings.given import tables_of
from bot.settings.model import CONNECTIONS, Settings
from bot.store import runs
from checks import recipes
from checks.parsers import FORMATS
from checks.report import Evidence, Summary, Suspect
from tests.bot.review.samples import check, report
from tests.bot.store.shop import START, Shop, red, sha
from tests.conftest import ROOT

PAGES = ["README.md", "CONTRIBUTING.md", "SECURITY.md", "plugin/README.md"]
PAGES += sorted(f"docs/{page.name}" for page in ROOT.glob("docs/*.md"))
OTHER_PROGRAMS = {".", "cp", "curl", "docker", "dsh", "export", "glab", "pip", "pipx", "pytest", "python3"}
DSH_COMMANDS = {"status", "report", "digest", "correlate"}  # DSH has a `/whyred` of its own


class Example(NamedTuple):
    page: str
    line: int
    language: str
    text: str


def read(name):
    return (ROOT / name).read_text(encoding="utf-8")


@cache
def tokens(page):
    blocks = MarkdownIt().enable("table").parse(read(page))
    return [token for block in blocks for token in (block, *(block.children or ()))]


def spans(page):
    return [token.content for token in tokens(page) if token.type == "code_inline"]


def section(page, heading):
    return read(page).split(f"\n## {heading}\n")[1].split("\n## ")[0]


def rows(text):
    """The cells of each table row that starts with code."""
    return [[cell.strip() for cell in line.split("|")[1:-1]] for line in text.splitlines() if line.startswith("| `")]


def keys(text):
    return {key for row in rows(text) for key in re.findall(r"`(.+?)`", row[0])}


def yaml(text):
    return list(YAML(typ="safe", pure=True).load_all(text))


EXAMPLES = [
    Example(page, token.map[0] + 1, token.info, token.content)
    for page in PAGES
    for token in tokens(page)
    if token.type in ("fence", "code_block")
]
SINGLE, SEVERAL = tables_of(Settings)
TABLES = {name: host_settings(name) for name in (*HOSTS, *TRACKERS)} | SINGLE
ACTION = yaml(read("action.yml"))[0]
COMPONENT = yaml(read("templates/whyred.yml"))[0]["spec"]["inputs"]


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    with Shop(f"sqlite:///{tmp_path_factory.mktemp('docs')}/whyred.db") as shop:
        yield shop


def route(shop, address, method="GET"):
    rule, _ = shop.app.url_map.bind("").match(urlsplit(address).path, method, return_rule=True)
    return rule.rule


def commands(command=cli, name="whyred"):
    if not isinstance(command, click.Group):
        return {name: command}
    below = (commands(command.get_command(None, each), f"{name} {each}") for each in command.list_commands(None))
    return {path: leaf for found in below for path, leaf in found.items()}


def resolve(words):
    """The command that these words name, and the words after its name."""
    command = cli
    while isinstance(command, click.Group) and (words or command.name == "digest"):
        if words and (found := command.get_command(None, words[0])):
            command, words = found, words[1:]
        else:
            command = command.get_command(None, "show")
            assert command, words
    return command, words


def parse_whyred(words):
    """As click does, except that files need not exist."""
    command, words = resolve(words)
    context = click.Context(command)
    given, extra, _ = command.make_parser(context).parse_args(list(words))
    assert not extra
    for parameter in command.params:
        value = given.get(parameter.name)
        if not isinstance(value, str | list | tuple | bool):
            assert not parameter.required, parameter.name
        elif not isinstance(parameter.type, click.Path | click.File):
            parameter.type_cast_value(context, value)


def variables():
    found = {f"WHYRED_{table}_{key}" for table, model in TABLES.items() for key in model.model_fields}
    found |= {f"WHYRED_{key}" for key in Settings.model_fields}
    return {name.upper() for name in found} | keys(section("docs/settings.md", "Variables that are not in the file"))


class Validator:
    """A method for each language. Other programs' lines are held to the shell's quoting and to our own names."""

    def __init__(self, shop, folder, monkeypatch):
        self.shop, self.folder, self.monkeypatch = shop, folder, monkeypatch

    def sh(self, text):
        for line in text.replace("\\\n", " ").splitlines():
            line = " ".join(map(shlex.quote, shlex.split(re.sub(r"\$\((.*)\)", r" && \1", line), comments=True)))
            for part in re.split(r" '(?:&&|\|)' ", line):
                self._program(shlex.split(part))

    def _program(self, words):
        assert set(re.findall(r"WHYRED_(?!TEST_)\w+", " ".join(words))) <= variables()
        program, *words = (word for word in words if not re.match(r"[A-Z_]+=", word))
        if program == "whyred":
            parse_whyred(words)
        elif program.startswith("scripts/"):
            assert all((ROOT / path).exists() for path in (program, *words) if "/" in path)
        else:
            assert program in OTHER_PROGRAMS
            for address in re.findall(r"/api/v1/\S+", " ".join(words)):
                route(self.shop, address)
            if words[:2] in (["compose", "run"], ["compose", "exec"]):
                service, *inside = (word for word in words[2:] if word != "--rm")
                assert service in yaml(read("compose.yaml"))[0]["services"]
                parse_whyred(inside[1:] if words[1] == "exec" else inside)

    def toml(self, text):
        (self.folder / "whyred.toml").write_text(text, encoding="utf-8")
        (self.folder / "settings.json").write_text("{}")
        self.monkeypatch.setenv("WHYRED_OWNERS", "acme")
        for tracker in tomllib.loads(text).keys() & set(TRACKERS):
            self.monkeypatch.setenv(f"WHYRED_{tracker.upper()}_TOKEN", "token")
        settings = load(self.folder / "whyred.toml")
        assert not any(digest.warnings for digest in settings.digests.values())
        return settings

    def json(self, text):
        document = json.loads(text)
        if "checks" in document:
            validate(document, json.loads(read("schemas/dsh-checks.schema.json")))
            loaded = recipes.loads(text.encode(), "example")
            assert not loaded.notes
            known = keys(section("docs/recipes.md", "Keys"))
            assert {key for each in (document, *document["checks"].values()) for key in each} <= {"checks", *known}
            for recipe in (recipe for recipe in loaded.checks.values() if recipe.run.startswith("whyred ")):
                self.sh(recipe.run)
        elif "mcpServers" in document:
            server = document["mcpServers"]["whyred"]
            self._program([*(f"{name}=" for name in server["env"]), server["command"], *server["args"]])
        else:
            sent = report(check(red("a"))).model_dump()
            answer = self.shop.ask("post", "reports", token=self.shop.token("upload"), json=sent)
            assert {key: type(it) for key, it in document.items()} == {key: type(it) for key, it in answer.items()}

    def yaml(self, text):
        (document,) = yaml(text)
        if isinstance(document, list) and "config" in document[0]:
            assert document[0]["id"] == "whyred"
            assert document[0]["config"].keys() <= set(re.findall(r"(\w+): z\.", read("plugin/index.js")))
        elif isinstance(document, list):
            self._workflow({"steps": document})
        elif "jobs" in document or "steps" in document:
            self._workflow(document)
        elif "services" in document:
            self._schema("compose-spec", document)
            assert document["services"].keys() <= yaml(read("compose.yaml"))[0]["services"].keys()
        else:
            self._pipeline(document)

    def _schema(self, name, document):
        Draft7Validator(get_builtin_schema(f"vendor.{name}")).validate(document)

    def _workflow(self, document):
        if "jobs" not in document:
            document = {"on": "push", "jobs": {"job": {"runs-on": "ubuntu-latest", **document}}}
        self._schema("github-workflows", document)
        for step in (step for job in document["jobs"].values() for step in job["steps"]):
            if "whyred" in step.get("uses", ""):
                assert step.get("with", {}).keys() <= ACTION["inputs"].keys()

    def _pipeline(self, document):
        self._schema("gitlab-ci", document)
        for included in document.pop("include", ()):
            if "remote" in included:
                template = read(included["remote"].split("/REF/")[1])
                assert all(name in template for name in document["variables"])
                continue
            inputs = included["inputs"]
            assert {name for name, it in COMPONENT.items() if "default" not in it} <= inputs.keys() <= COMPONENT.keys()
            for name, value in inputs.items():
                assert value in COMPONENT[name].get("options", [value])
                assert isinstance(value, list if COMPONENT[name].get("type") == "array" else str)
        for job in document.values():
            self.sh("\n".join(job.get("script", []) + job.get("after_script", [])))

    def dockerfile(self, text):
        for instruction, *words in filter(None, (shlex.split(line, comments=True) for line in text.splitlines())):
            assert instruction in ("FROM", "USER", "RUN", "COPY", "ENV")
            for word in words if instruction == "ENV" else ():
                self.monkeypatch.setenv(*word.split("=", 1))
        assert load().sandbox.toolchains

    def mermaid(self, text):
        paths = re.findall(r"\b(?:bot|checks)/[\w/.]+", text)
        assert paths
        assert [path for path in paths if not (ROOT / path).exists()] == []

    def text(self, text):
        """What an agent is told of one failure."""
        suspect = Suspect(sha=sha(2), subject="Round totals", confidence="likely", reason="changed total()")
        suspect.tickets = ["SHOP-42"]
        place = {"file": "tests/test_cart.py", "line": 12, "test": "tests/test_cart.py::test_total"}
        evidence = Evidence(reason="does not fail on main")
        failure = red("f3a9c2b7d1", "new", evidence=evidence, suspects=[suspect], **place)
        failed = check(failure, command="pytest -q", parser="pytest", summary=Summary(tests_passed=41, tests_failed=1))
        sent = report(failed, repository="acme/shop", branch="cart", commit=sha(2))
        origin = {"provider": "github", "source": "uploaded", "name": "CI", "evidence": False}
        with Shop(f"sqlite:///{self.folder}/whyred.db") as shop:
            with shop.database.write() as c:
                runs.save(c, sent, started=START + timedelta(minutes=2), **origin)
            assert shop.get("reports", ref="31", format="text").strip() == text.strip()


@pytest.fixture
def validator(shop, tmp_path, monkeypatch):
    return Validator(shop, tmp_path, monkeypatch)


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: f"{example.page}:{example.line}")
def test_example_is_valid(example, validator):
    assert example.language in vars(Validator), "Name the block's language, and give Validator a method for it."
    getattr(validator, example.language)(example.text)


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("sh", "whyred run --fail-on old"),
        ("sh", "whyred token create --scope read"),
        ("sh", "cat log | whyred explain -"),
        ("sh", "export A=$(whyred tokens)"),
        ("sh", "curl $WHYRED_URL/api/v1/report"),
        ("toml", "[sandbox]\nnetworks = 'off'"),
        ("json", '{"checks": {"test": {"run": "pytest", "timeout": 5}}}'),
        ("yaml", "- uses: OWNER/whyred@REF\n  with: {fail_on: new}"),
        ("yaml", "include: [{component: a/whyred@REF, inputs: {source: a}}]"),
    ],
)
def test_wrong_example_is_refused(language, text, validator):
    with pytest.raises(Exception):  # noqa: B017, PT011 - each kind has its own
        getattr(validator, language)(text)


def test_digest_examples_name_only_people_and_destinations_that_are_there(validator):
    settings = validator.toml("".join(it.text for it in EXAMPLES if it[::2] == ("docs/digests.md", "toml")))
    assert list(settings.digests) == ["morning", "mine", "dsh"]
    for digest in settings.digests.values():
        assert set(digest.to) <= settings.destinations.keys()
        assert bool(digest.accounts(settings.people)) == bool(digest.person)


@pytest.mark.parametrize("page", PAGES)
def test_commands_and_addresses_in_running_text_exist(page, shop):
    comments = {"help", "confirm", *(command.name for command in COMMANDS)}
    for span in spans(page):
        if re.match(r"whyred [a-z]", span):
            command, words = resolve(span.split()[1:])
            assert set(re.findall(r"--[\w-]+", " ".join(words))) <= {o for p in command.params for o in p.opts}, span
        elif span.startswith("/whyred "):
            assert set(name_and_words(command_line(span))[0].split("|")) <= comments | DSH_COMMANDS, span
        elif address := re.fullmatch(r"(GET|POST) (/api/v1/\S+)", span):
            route(shop, address[2], address[1])


def anchors(page):
    found = tokens(page)
    headings = (found[at + 1].content for at, token in enumerate(found) if token.type == "heading_open")
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    """Each link into the repository, as a path from its root and an anchor."""
    for token in tokens(page):
        if (address := urlsplit(token.attrs.get("href") or token.attrs.get("src") or "//")).netloc == "":
            target = ((ROOT / page).parent / address.path).resolve() if address.path else ROOT / page
            yield target.relative_to(ROOT).as_posix(), address.fragment


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    assert [(to, at) for to, at in set(links(page)) if not (ROOT / to).exists() or (at and at not in anchors(to))] == []


def test_readme_leads_to_every_page():
    assert set(PAGES) - {to for to, _ in links("README.md")} == {"plugin/README.md"}


def test_pages_and_paths_that_are_named_outside_links_exist():
    sources = ["compose.yaml", "whyred.example.toml", "action.yml", "templates/whyred.yml"]
    sources += [file for folder in ("bot", "checks", "digest") for file in (ROOT / folder).rglob("*.py")]
    named = {page for source in sources for page in re.findall(r"(?<![\w/])docs/[\w-]+\.md", read(source))}
    for page in ("docs/architecture.md", "CONTRIBUTING.md"):
        named |= {span for span in spans(page) if re.fullmatch(r"(bot|checks|tests|scripts)/[a-z_/.]+", span)}
    assert [path for path in named if not (ROOT / path).exists()] == []


def test_reference_has_exactly_the_commands_and_their_options():
    listed = {}
    for usage, options, _ in rows(read("docs/cli.md")):
        listed.setdefault(re.match(r"`([a-z ]+\b)", usage)[1].strip(), set()).update(re.findall(r"--[\w-]+", options))
    assert listed == {
        name: {it.opts[0] for it in command.params if isinstance(it, click.Option) and not it.hidden}
        for name, command in commands().items()
    }


def test_reference_has_exactly_the_commands_of_a_comment():
    listed = {row[0].strip("`").split()[0].strip("`") for row in rows(read("docs/commands.md").split("\n## ")[0])}
    assert listed == {"help", "confirm", *(command.name for command in COMMANDS)}


@pytest.mark.parametrize("table", [*TABLES, *SEVERAL])
def test_reference_has_exactly_the_settings_of_a_table_and_their_defaults(table):
    fields = (TABLES | SEVERAL)[table].model_fields
    text = section("docs/settings.md", f"`[{table}{'.NAME' if table in SEVERAL else ''}]`")
    shared = section("docs/settings.md", "Every forge and tracker") if table in (*HOSTS, *TRACKERS) else ""
    assert keys(text) | keys(shared) == fields.keys()
    for key, default, _ in rows(text):
        field = fields.get(key.strip("`"))
        if field and isinstance(field.default, int | str) and field.default != "":
            assert default.strip("`").lower() == str(field.default).lower(), key


def test_reference_has_exactly_the_settings_at_the_top():
    tables = {*CONNECTIONS, *SINGLE, *SEVERAL, "people"}
    assert keys(section("docs/settings.md", "At the top")) == Settings.model_fields.keys() - tables


def test_reference_has_exactly_the_keys_of_recipes_and_the_formats():
    schema = json.loads(read("schemas/dsh-checks.schema.json"))
    known = schema["properties"].keys() | schema["$defs"]["Recipe"]["properties"].keys()
    assert keys(section("docs/recipes.md", "Keys")) == known - {"checks"}
    assert keys(read("docs/formats.md")) == set(FORMATS)


def test_reference_has_exactly_the_inputs_and_outputs_of_the_ci_steps():
    for page, inputs in (("docs/github.md", ACTION["inputs"]), ("docs/gitlab.md", COMPONENT)):
        assert keys(section(page, "Inputs") + section(page, "A digest on a schedule")) == inputs.keys()
    assert keys(section("docs/github.md", "Outputs")) == ACTION["outputs"].keys()


def test_reference_has_exactly_the_routes(shop):
    listed = {f"/api/v1{address}" for address in keys(section("docs/api.md", "Routes"))}
    listed |= {span for span in spans("docs/api.md") if re.match(r"(GET|POST) /", span)}
    listed |= keys(section("docs/api.md", "Outside the API")) | keys(read("docs/pages.md"))
    found = {route(shop, *reversed(each.replace("CHECK", "0").split())) for each in listed}
    assert found == {rule.rule for rule in shop.app.url_map.iter_rules() if not re.search("static|favicon", rule.rule)}
