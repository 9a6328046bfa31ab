"""`/whyred NAME KEY VERB [ARGUMENT]`, for every tracker that can be updated."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial

from pydantic import TypeAdapter

from bot.commands.command import Asking, Command, Draft, Plan
from bot.errors import ProviderError
from bot.providers.desk import Act, Opened, Updatable
from checks.errors import InputError
from checks.text import markdown

_ACT = TypeAdapter(Act)


def _draft(name: str, asking: Asking, words: Sequence[str]) -> Draft:
    tracker = _tracker(name, asking)
    key, verb, argument = _read(name, tracker, words)
    _allow(name, tracker, asking, key)
    with _discreet(name, asking):
        act = tracker.plan(key, verb, argument)
    plan = {"act": _ACT.dump_python(act), "typed": f"{verb} {argument}".strip()}
    return Draft(f"This would update {_described(asking, act, plan['typed'])}.", plan)


def _do(name: str, asking: Asking, plan: Plan) -> str:
    tracker, act = _tracker(name, asking), _ACT.validate_python(plan["act"])
    _allow(name, tracker, asking, act.subject.label)  # the settings may have changed since the draft
    with _discreet(name, asking):
        tracker.apply(act)
    return f"Updated {_described(asking, act, plan['typed'])}."


def linked(opened: Opened) -> str:
    return markdown.link(markdown.code(opened.label), opened.url)


def _described(asking: Asking, act: Act, typed: str) -> str:
    return f"{linked(act.subject)}: {markdown.text(act.words) if asking.head.private else markdown.code(typed)}"


def _tracker(name: str, asking: Asking) -> Updatable:
    if not isinstance(tracker := asking.service.trackers.get(name), Updatable):
        raise InputError(f"The bot is not connected to {name.title()}. Its operator can set that up under [{name}].")
    return tracker


def _read(name: str, tracker: Updatable, words: Sequence[str]) -> tuple[str, str, str]:
    key, verb, *rest = [*words, "", ""]
    argument = " ".join(rest).strip().strip("\"'`“”").removeprefix("@").strip()
    takes_argument = {each.split()[0]: " " in each for each in tracker.verbs}
    if takes_argument.get(verb.lower()) != bool(argument):
        raise InputError(f"After {name}, give the key and then one of: {', '.join(tracker.verbs)}.")
    return key, verb.lower(), argument


def _allow(name: str, tracker: Updatable, asking: Asking, key: str) -> None:
    """One answer for every reason, so that it does not tell which projects there are."""
    project, here = tracker.project_of(key), asking.head.repository.lower()
    listed = project and asking.service.settings.commands.writes_to(project)
    if not (project and listed and (tracker.repository_of(project) or here).lower() == here):
        raise InputError(
            f"{key} cannot be updated from this repository. It must be the key of something in a project that the "
            f"operator lists under [{name}] and in `trackers` under [commands], and that is not another repository's."
        )


@contextmanager
def _discreet(name: str, asking: Asking) -> Iterator[None]:
    """A tracker's reasons name statuses and people, and tell what exists."""
    if asking.head.private:
        yield
        return
    withheld = "The reason is left out, as this repository may be public."
    try:
        yield
    except InputError:
        raise InputError(f"That cannot be done. {withheld} Check what you typed against {name.title()}.") from None
    except ProviderError as error:
        said = f"The request to {name.title()} failed ({error.cause}). {withheld}"
        raise ProviderError(error.cause, said, error.wait, landed=error.landed) from error


COMMANDS = [
    Command(name, usage, about, partial(_draft, name), partial(_do, name), writes="trackers")
    for name, usage, about in [
        ("jira", "KEY move STATUS|assign WHO", "moves or assigns a ticket"),
        ("sentry", "ID resolve|ignore|reopen|assign WHO", "updates an error in production"),
    ]
]
