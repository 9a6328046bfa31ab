"""A CI job on change 31 of either fake forge. What differs between the two is here, and nowhere in the scenarios."""

import json
import re
from uuid import uuid4

from tests.bot.review.samples import report
from tests.conftest import run_whyred
from tests.fakes.github import FakeGitHub
from tests.fakes.gitlab import FakeGitLab


class Job:
    def __init__(self, repo, forge, folder, pull=None):
        self.repo, self.forge, self.folder = repo, forge, folder
        self.pull = pull or forge.open_pull("cart")

    def publish(self, *checks, job="checks", run=77, attempt=1, token=None, env=None, change=True, **fields):
        """Runs the real command, and gives its log. `forge.requests` then holds this run's alone."""
        file = self.folder / f"{uuid4().hex}.json"
        made = report(*checks, **{"commit": self.repo.git("rev-parse", self.pull.branch)} | fields)
        file.write_text(made.model_dump_json(), encoding="utf-8")
        variables = self.variables(self.pull if change else None, job, run, attempt, token or self.forge.TOKEN)
        self.forge.requests.clear()
        done = run_whyred("publish", file, cwd=self.folder, env=variables | (env or {}))
        assert done.returncode == 0, done.stderr
        return done.stdout

    @property
    def summary(self):
        (comment,) = self.pull.comments
        return comment["body"]

    @property
    def findings(self):
        return [comment for comment in self.pull.review_comments if comment["body"].startswith("<!--")]

    @property
    def inline(self):
        return [(comment["path"], comment["line"]) for comment in self.findings]

    @property
    def open(self):
        return [comment["line"] for comment in self.findings if not self.is_resolved(comment)]


class GitHubJob(Job):
    FAKE = FakeGitHub
    SUMMARIES, FINDINGS, RESOLVING = r"/issues/31/comments$", "/reviews$", ("POST", "/graphql")
    ANNOTATES = True

    def variables(self, pull, job, run, attempt, token):
        event = self.folder / f"{uuid4().hex}.event"
        event.write_text(json.dumps(self.forge.event(pull) if pull else {}))
        named = {"ACTIONS": "true", "REPOSITORY": "acme/shop", "API_URL": self.forge.url, "SERVER_URL": self.forge.url}
        named |= {"TOKEN": token, "JOB": job, "RUN_ID": run, "RUN_ATTEMPT": attempt, "EVENT_PATH": event}
        return {f"GITHUB_{name}": str(value) for name, value in named.items()}

    def is_resolved(self, comment):
        return comment["id"] in self.pull.resolved

    def resolve(self, comment):
        self.pull.resolved[comment["id"]] = "contributor"

    def suggested(self, comment):
        """The lines that a click would replace, and their new text."""
        found = re.search(r"(?ms)^```suggestion\n(.*?)^```$", comment["body"])
        return found and (comment.get("start_line", comment["line"]), comment["line"], found[1])


class GitLabJob(Job):
    FAKE = FakeGitLab
    SUMMARIES, FINDINGS, RESOLVING = "/notes$", "/discussions$", ("PUT", "/discussions/")
    ANNOTATES = False  # the Code Quality artifact does

    def variables(self, pull, job, run, attempt, token):
        return self.forge.ci_environment(pull, job=job, token=token, pipeline_id=run)

    def is_resolved(self, comment):
        return comment["resolved"]

    def resolve(self, comment):
        comment |= {"resolved": True, "resolved_by": {"id": 1, "username": "contributor"}}

    def suggested(self, comment):
        found = re.search(r"(?ms)^```suggestion:-(\d+)\+(\d+)\n(.*?)^```$", comment["body"])
        return found and (comment["line"] - int(found[1]), comment["line"] + int(found[2]), found[3])
