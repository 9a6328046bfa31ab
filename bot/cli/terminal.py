"""A Report as text for a terminal or a job's log."""

from collections import Counter
from collections.abc import Iterator
from textwrap import indent

from click import style

from bot.review.wording import headline, label, list_incomplete_reasons, place, plural, short_name, unlisted
from checks.report import Check, Failure, Report, Suspect, Verdict
from checks.text.clean import clean
from checks.text.workflow import inert

SHOWN = 20
MESSAGE_LINES = 6

_GROUPS: dict[Verdict, tuple[str, str]] = {
    "new": ("From this change", "red"),
    "unknown": ("Cause unknown", "yellow"),
    "preexisting": ("Already failing", "blue"),
    "flaky": ("Flaky", "blue"),
    "infrastructure": ("Infrastructure", "blue"),
}


def render(report: Report) -> str:
    parts = [style(headline(report), fg="green" if report.ok else "red", bold=True)]
    for verdict, (title, colour) in _GROUPS.items():
        group = [(check, failure) for check, failure in report.failures() if failure.verdict == verdict]
        if group:
            parts.append(style(f"{title} ({len(group):,})", fg=colour, bold=True))
            parts += [indent("\n".join(failure_lines(failure, check)), "  ") for check, failure in _shown(group)]
            parts += [f"  and {len(group) - SHOWN:,} more; --json lists them"] if len(group) > SHOWN else []
    for check in report.checks:
        if check.failed and check.output and not any(failure.file for failure in check.failures):
            parts.append(style(_safe(f"Output of {check.name}"), bold=True) + "\n" + indent(_safe(check.output), "  "))
    for check, reason in list_incomplete_reasons(report):
        parts.append(
            style(_safe(f"{check.name} may have other failures"), bold=True) + "\n" + indent(_safe(reason), "  ")
        )
    parts.append(" · ".join(map(_result, report.checks)))
    return "\n" + "\n\n".join([*parts, *map(_safe, report.notes)])


def _shown(group: list[tuple[Check, Failure]]) -> list[tuple[Check, Failure]]:
    """Of too many, neither warnings nor the cases of one test or rule may crowd out the rest."""
    seen: Counter[tuple[str, str]] = Counter()
    ranks = []
    for check, failure in group:
        kind = check.name, (failure.test or failure.rule or "").partition("[")[0]
        seen[kind] += 1
        ranks.append((failure.severity != "error", seen[kind]))
    chosen = sorted(range(len(group)), key=ranks.__getitem__)[:SHOWN]
    return [group[at] for at in sorted(chosen, key=lambda at: (ranks[at][0], at))]


def failure_lines(failure: Failure, check: Check) -> Iterator[str]:
    name = short_name(failure)
    yield style(_safe(" · ".join(filter(None, (place(failure) or check.name, name)))), bold=True)
    yield from (f"  {line}" for line in _safe(failure.message).split("\n")[:MESSAGE_LINES])
    if failure.evidence:
        yield style(_safe(f"  {failure.evidence.reason}"), dim=True)
    yield from (f"  {suspect_line(suspect)}" for suspect in failure.suspects)


def suspect_line(suspect: Suspect) -> str:
    links = ", ".join(link for link in (suspect.change, *suspect.tickets) if link and link not in suspect.subject)
    name = " ".join(filter(None, ((suspect.sha or "")[:7], suspect.subject, links and f"({links})")))
    return f"{suspect.confidence}: {style(_safe(name), fg='cyan')} {style(_safe(f'- {suspect.reason}'), dim=True)}"


def _result(check: Check) -> str:
    mark = style("✗", fg="red") if check.failed else style("✓", fg="green") if check.status == "passed" else "-"
    cut = f"({plural(unlisted(check), 'failure')} not listed)" if unlisted(check) else ""
    return " ".join(filter(None, (_safe(check.name), mark, _safe(label(check)), cut)))


def _safe(text: str) -> str:
    return inert(clean(text))
