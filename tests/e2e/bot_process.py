"""The real `whyred serve`, or `whyred worker`, as a process of its own.

with Bot(tmp_path, fake.bot_environment()) as bot:
    bot.deliver(fake, run)
    bot.settle()
"""

import json
import os
import subprocess
import sys
import time
import uuid
from collections import Counter

import requests
from sqlalchemy import NullPool, create_engine, text

from tests.conftest import ROOT, run_whyred


def eventually(look, seconds=60, explain=lambda: ""):
    """The first true value that `look` gives."""
    deadline = time.monotonic() + seconds
    while not (found := look()):
        assert time.monotonic() < deadline, f"Not within {seconds} s. {explain()}"
        time.sleep(0.05)
    return found


class Bot:
    """Serves the owner `acme` from SQLite under `folder`, unless `environment` says otherwise."""

    def __init__(self, folder, environment=None, command="serve", program=(ROOT / "whyred.py",)):
        self.data = folder / "bot data"
        self.environment = {"WHYRED_DATA_DIR": str(self.data), "WHYRED_OWNERS": "acme"} | (environment or {})
        self.process = self.url = None
        self._command = [sys.executable, *program, command]
        self._log = folder / f"{command}-{uuid.uuid4().hex[:8]}.log"

    def __enter__(self):
        return self.start()

    def __exit__(self, *error):
        self.kill()

    def start(self):
        """A restart keeps the port."""
        serves = self._command[-1] == "serve"
        port = ["--port", self.url.rpartition(":")[2] if self.url else "0"] if serves else []
        with self._log.open("ab") as log:
            self.process = subprocess.Popen(
                [*self._command, *port], env=os.environ | self.environment, stdout=subprocess.PIPE, stderr=log
            )
        ready = self.process.stdout.readline().decode()
        assert ready, self.log
        self.url = ready.split()[-1] if serves else None
        return self

    def kill(self):
        self.process.kill()
        self.process.wait()
        self.process.stdout.close()

    def stop(self):
        """Sends SIGTERM, and gives the exit code."""
        self.process.terminate()
        return self.process.wait(30)

    @property
    def log(self):
        return self._log.read_text(encoding="utf-8")

    def whyred(self, *args):
        """What another command prints, with the bot's settings."""
        done = run_whyred(*args, env=self.environment)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def token(self, scope, *more):
        return self.whyred("token", "create", f"{scope}-{uuid.uuid4().hex[:8]}", "--scope", scope, *more)

    def get(self, path, token=None, **params):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        return requests.get(self.url + path, params=params, headers=headers, timeout=30)

    def post(self, provider, headers, body):
        return requests.post(f"{self.url}/webhooks/{provider}", headers=headers, data=body, timeout=30)

    def deliver(self, fake, run):
        """Sends the run's webhook, and gives the id of its delivery."""
        answer = self.post(fake.NAME, *fake.webhook(run))
        assert answer.status_code == 202, answer.text
        return answer.json()["id"]

    def deliveries(self):
        return json.loads(self.whyred("deliveries", "--json"))

    def sql(self, statement, **values):
        url = self.environment.get("WHYRED_DATABASE_URL") or f"sqlite:///{self.data / 'whyred.db'}"
        with create_engine(url.replace("postgresql:", "postgresql+psycopg:"), poolclass=NullPool).begin() as c:
            result = c.execute(text(statement), values)
            return result.all() if result.returns_rows else None

    def states(self):
        """How many deliveries are in each state. Quicker than the command, so fit for polling."""
        return Counter(dict(self.sql("select state, count(*) from deliveries group by state")))

    def settle(self, seconds=60, failed=0):
        """Waits until nothing is queued or running, and checks how many have failed."""
        eventually(lambda: self.states().keys() <= {"done", "failed"}, seconds, lambda: f"{self.states()}\n{self.log}")
        assert self.states()["failed"] == failed, self.log
