"""Turns a forge's records into facts."""

from bot.correlation.facts import Fact, Kind, Reference
from bot.providers.lookup.notation import Notation
from bot.providers.lookup.records import Commit, Item, Place, Project, Run

Record = Commit | Item | Project | Run


def fact_of(notation: Notation, place: Place, record: Record, onward: bool = False) -> Fact:
    repository, provider = place.repository, notation.provider
    references: list[Reference] = []
    texts: dict[str, str] = {}

    def about(kind: Kind, sha: str, what: str, why: str) -> None:
        label = what + notation.label("commit", sha, repository)
        references.append(Reference(kind, sha, label, repository, by="commit" if what else None, why=why))

    kind: Kind
    match record:
        case Commit():
            kind, id, name = "commit", record.sha, f"{repository}@{record.sha}"
            title, meta = record.message.strip().partition("\n")[0].strip(), [record.author, record.date[:10]]
            texts = {"the commit message": record.message}
            about("change", id, "the change of ", "holds the commit")
        case Item():
            kind, id = record.kind, str(record.number)
            name, title, meta = notation.label(kind, id, repository), record.title, [record.state, record.author]
            texts = {"the branch": record.branch, "the title": record.title, "the description": record.body}
            if onward and record.head:
                about("run", record.head, "the failing checks of ", "fails on its last commit")
        case Project():
            kind, id, title = "repository", record.ref, record.description
            name = notation.label(kind, id, repository)
            meta = [*record.traits, record.default_branch and f"default branch {record.default_branch}"]
        case Run():
            kind, id, name = "run", record.id, f"{repository}/runs/{record.id}"
            title, meta = record.name, [record.status]
            about("commit", record.commit, "", "the commit that it ran on")
    restricted = kind in place.closed or (isinstance(record, Item) and record.confidential)
    return Fact(
        id=f"{provider}:{name}",
        provider=provider,
        kind=kind,
        label=notation.label(kind, id, repository),
        title=title,
        url=notation.url(kind, id, repository),
        meta=tuple(filter(None, meta)),
        repository=repository,
        private=kind not in place.public or restricted,
        restricted=restricted,
        references=tuple(references),
        texts={where: text for where, text in texts.items() if text},
    )
