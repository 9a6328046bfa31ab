"""The bot's tables. A change here needs a migration in migrations/versions; a test holds the two equal."""

from sqlalchemy import JSON, Boolean, Column, ForeignKey, Index, Integer, LargeBinary, MetaData, Table, Text, true

from bot.store.columns import Id, Moment, Name, Prose

metadata = MetaData()

repositories = Table(
    "repositories",
    metadata,
    Column("repository", Name, primary_key=True),  # in lower case, as in `runs` and `failures`
    Column("name", Prose, nullable=False),  # as it was last spelt
    Column("provider", Name),  # empty once two forges have used the name
    Column("private", Boolean, nullable=False, server_default=true()),
    Column("default_branch", Prose),
)

runs = Table(
    "runs",
    metadata,
    Column("id", Id, primary_key=True),
    Column("series", Text, nullable=False),  # the same for a workflow, or an uploading job's leg, on every commit
    Column("run", Name, nullable=False),
    Column("attempt", Integer, nullable=False),
    Column("provider", Name, nullable=False),
    Column("repository", Name, nullable=False),
    Column("source", Text, nullable=False),
    Column("name", Prose, nullable=False),
    Column("branch", Name),
    Column("change", Name),  # its number
    Column("commit", Name),
    Column("tested_commit", Name),
    Column("evidence", Boolean, nullable=False),
    Column("ok", Boolean, nullable=False),
    Column("started", Moment, nullable=False),
    Column("outcome", Text, nullable=False),
    Column("counted", Boolean, nullable=False),  # not from outside CI, and not an upload within a watched run
    Column("duration_ms", Integer),  # of all its checks, added up
    Column("report", LargeBinary, nullable=False),  # JSON, deflated
    Index("runs_once", "series", "run", "attempt", unique=True),
    Index("runs_by_age", "started"),
    Index("runs_by_repository", "repository", "started", "attempt", "id"),
    Index("runs_for_trends", "repository", "started", "outcome", "counted", "duration_ms"),
    Index("runs_by_branch", "repository", "branch", "started", "attempt", "id"),
    Index("runs_by_change", "repository", "change", "started", "attempt", "id"),
    Index("runs_by_commit", "repository", "commit", "started", "attempt", "id"),
    Index("runs_by_tested_commit", "repository", "tested_commit", "started", "attempt", "id"),
    sqlite_autoincrement=True,  # a pruned Report's id is never another's
)

# An index into the Reports: a row for each failure, and none for a test that passed.
failures = Table(
    "failures",
    metadata,
    Column("run", Id, ForeignKey("runs.id", ondelete="CASCADE"), primary_key=True),
    Column("position", Integer, primary_key=True),  # in Report.failures()
    Column("repository", Name, nullable=False),
    Column("started", Moment, nullable=False),
    Column("id", Name, nullable=False),
    Column("check", Name, nullable=False),
    Column("variant", Name, nullable=False),
    Column("test", Name),
    Column("test_name", Name),  # without its file, class and parameters
    Column("file_name", Name),  # without its folder
    Column("verdict", Text),
    Column("flaky", Boolean, nullable=False),
    Column("lost_ms", Integer),  # its share of a run that only flaky tests turned red
    Column("repeated", Boolean, nullable=False),  # an upload's, whose watched run has that test as flaky too
    Index("failures_by_id", "repository", "id", "started", "run", "position"),
    Index("failures_by_flaky_test", "repository", "flaky", "test", "started", "run", "lost_ms", "repeated"),
    Index("failures_by_test_name", "repository", "test_name", "started", "run"),
    Index("failures_by_file_name", "repository", "file_name", "started", "run"),
)

attachments = Table(
    "attachments",
    metadata,
    Column("run", Id, ForeignKey("runs.id", ondelete="CASCADE"), primary_key=True),
    Column("position", Integer, primary_key=True),  # in Report.checks
    Column("check", Name, nullable=False),
    Column("data", LargeBinary, nullable=False),  # all of that check's, as JSON, deflated
)

running = Table(
    "running",
    metadata,
    Column("repository", Name, primary_key=True),
    Column("provider", Name, primary_key=True),
    Column("run", Name, primary_key=True),
    Column("name", Prose, nullable=False),
    Column("branch", Name),  # never a fork's
    Column("change", Name),  # its number
    Column("commit", Name, nullable=False),
    Column("url", Prose),
    Column("started", Moment, nullable=False),
    Column("expires", Moment, nullable=False),
)

tokens = Table(
    "tokens",
    metadata,
    Column("name", Name, primary_key=True),
    Column("digest", Text, nullable=False),
    Column("scopes", JSON, nullable=False),
    Column("repositories", JSON, nullable=False),  # empty for all that are served
    Column("created_at", Moment, nullable=False),
    Index("tokens_by_digest", "digest", unique=True),
)

sessions = Table(
    "sessions",
    metadata,
    Column("digest", Text, primary_key=True),
    Column("link", Boolean, nullable=False),  # not yet a session: it can be traded for one, once
    Column("token", Name, ForeignKey("tokens.name", ondelete="CASCADE")),  # or else the next three
    Column("forge", Text),
    Column("login", Prose),
    Column("readable", JSON),
    Column("expires", Moment, nullable=False),
)

deliveries = Table(
    "deliveries",
    metadata,
    Column("key", Name, primary_key=True),  # <provider>:<id>
    Column("id", Name, nullable=False),
    Column("provider", Name, nullable=False),
    Column("kind", Prose, nullable=False),
    Column("repository", Name),
    Column("payload", Prose, nullable=False),  # our own small JSON, never the raw webhook
    Column("state", Text, nullable=False),
    Column("attempts", Integer, nullable=False, default=0),
    Column("error", Prose),
    Column("received_at", Moment, nullable=False),
    Column("finished_at", Moment),
    Index("deliveries_by_state", "state", "received_at"),
)

board_updates = Table(
    "board_updates",
    metadata,
    Column("id", Id, primary_key=True),
    Column("home", Name, nullable=False),  # <provider> <repository>
    Column("task", Text, nullable=False),
    Column("title", Prose, nullable=False),
    Column("source", Text, nullable=False),
    Column("series", Text, nullable=False),
    Column("run", Name, nullable=False),
    Column("attempt", Integer, nullable=False),
    Column("commit", Name, nullable=False),
    Column("started", Moment, nullable=False),
    Column("state", Text, nullable=False),
    Column("standing", Text, nullable=False),
    Column("reopens", Moment),
    Column("line", Prose, nullable=False),
    Column("outcome", Text, nullable=False),  # waiting, sent, refused or dry run
    Column("tries", Integer, nullable=False),
    Column("due", Moment, nullable=False),
    Column("error", Prose),
    Index("board_updates_by_outcome", "outcome", "id"),
    Index("board_updates_by_run", "home", "run", "id"),
    Index("board_updates_by_task", "task", "id"),
)

workers = Table(
    "workers",
    metadata,
    Column("id", Name, primary_key=True),
    Column("seen_at", Moment, nullable=False),
    Column("sandbox", Boolean, nullable=False),
)

notices = Table(
    "notices",
    metadata,
    Column("provider", Name, primary_key=True),
    Column("repository", Name, primary_key=True),
    Column("branch", Name, primary_key=True),
    Column("name", Name, primary_key=True),
    Column("commit", Name, primary_key=True),
    Column("change", Prose),
    Column("fixed_by", Prose),
    Column("created_at", Moment, nullable=False),
)

tickets = Table(
    "tickets",
    metadata,
    Column("project", Name, primary_key=True),
    Column("mark", Name, primary_key=True),
    Column("draft", Name, primary_key=True),
    Column("label", Prose),
    Column("url", Prose),
    Column("created_at", Moment, nullable=False),
)

digest_overrides = Table(
    "digest_overrides",
    metadata,
    Column("digest", Name, primary_key=True),
    Column("settings", JSON, nullable=False),  # those that the operator has set from the command line
)

digest_windows = Table(
    "digest_windows",
    metadata,
    Column("digest", Name, primary_key=True),
    Column("destination", Name, primary_key=True),
    Column("schedule", Text, nullable=False),
    Column("settled", Moment, nullable=False),  # no period that was due by then is owed
    Column("since", Moment),
    Column("behind", JSON, nullable=False),
)

digest_posts = Table(
    "digest_posts",
    metadata,
    Column("digest", Name, primary_key=True),
    Column("destination", Name, primary_key=True),
    Column("period", Text, primary_key=True),
    Column("due", Moment, nullable=False),
    Column("state", Text, nullable=False),
    Column("since", Moment, nullable=False),
    Column("until", Moment, nullable=False),
    Column("unavailable", JSON, nullable=False),
    Column("failures", Integer, nullable=False),
    Column("error", Prose),
    Column("retry_at", Moment),
)

drafts = Table(
    "drafts",
    metadata,
    Column("id", Name, primary_key=True),
    Column("provider", Name, nullable=False),
    Column("repository", Name, nullable=False),
    Column("number", Id, nullable=False),
    Column("author", Name, nullable=False),
    Column("commit", Name, nullable=False),
    Column("command", Text, nullable=False),
    Column("plan", JSON, nullable=False),
    Column("created_at", Moment, nullable=False),
    Column("confirmed_by", Text),
)

audit = Table(
    "audit",
    metadata,
    Column("id", Id, primary_key=True),
    Column("provider", Name, nullable=False),
    Column("repository", Name, nullable=False),
    Column("number", Id),
    Column("command", Prose, nullable=False),
    Column("outcome", Text, nullable=False),
    Column("detail", Prose, nullable=False),
    Column("author", Name),
    Column("login", Prose),
    Column("commit", Name),
    Column("key", Name),
    Column("stranger", Boolean, nullable=False),
    Column("owed", Boolean, nullable=False),
    Column("at", Moment, nullable=False),
    Index("audit_by_key", "key", unique=True),
    Index("audit_by_time", "at"),
)
