"""What a CI system tells a job about itself, in our words."""

from collections.abc import Callable
from dataclasses import dataclass, field

from bot.git.fetch import Login
from bot.review.untrusted import Origin
from checks.report import Run


@dataclass(frozen=True)
class Job:
    """The CI job that whyred is running in."""

    repository: str
    run: Run
    name: str
    branch: str | None = None
    change: str | None = None
    description: str = ""  # the change's title and text, where tickets are named
    head: str | None = None  # the change's own last commit; CI may have checked out a merge of it
    merge: str | None = None  # the commit that CI made of the head and the base, which may be a squash or a rebase
    base: str | None = None  # the event's base, which may be older than the merge that is tested
    base_branch: str | None = None
    own_code: bool = False  # a push or a schedule: what runs is the branch itself, so its result is evidence
    login: Login | None = field(default=None, repr=False)  # for git, in the phases that have a token
    api: str | None = None  # the forge's API root
    api_token: str | None = field(default=None, repr=False)  # the runner's own, if it can read changes
    config_file: str | None = None  # the workflow or pipeline that defines this job, from the repository root
    private: bool = False  # known to be, and so is the job's log
    outputs: str | None = None  # a file that takes `name=value` lines for later steps
    refusal: str | None = None  # why no recipe may run here: a stranger's code would be beside a write token
    origin: Origin | None = None  # the change's own run, if this job posts on its behalf
    # Given the text of a CI file, returns why a stored run of this job may have been configured otherwise.
    find_history_doubt: Callable[[str], str | None] | None = field(default=None, repr=False, compare=False)
    # Gives a token for an audience, which proves the run to the bot. May raise ProviderError.
    identify: Callable[[str], str] | None = field(default=None, repr=False, compare=False)
