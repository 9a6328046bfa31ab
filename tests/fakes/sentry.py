"""The part of Sentry that takes in an SDK's error events and cron check-ins."""

import gzip
import json

from sentry_sdk.envelope import Envelope

from tests.fakes.server import FakeServer, RefusalError, reply, route


class FakeSentry(FakeServer):
    KEY = "0123456789abcdef"

    def __init__(self):
        super().__init__()
        self.events, self.check_ins = [], []

    @property
    def dsn(self):
        return self.url.replace("://", f"://{self.KEY}@") + "/1"

    @route("POST", "/api/1/envelope/")
    def ingest(self, request):
        if f"sentry_key={self.KEY}" not in request.headers.get("X-Sentry-Auth", ""):
            raise RefusalError(401, "missing authorization information")
        envelope = Envelope.deserialize(gzip.decompress(request.get_data()))
        if event := envelope.get_event():
            self.events.append(event)
        self.check_ins += [json.loads(item.get_bytes()) for item in envelope if item.type == "check_in"]
        return reply({})
