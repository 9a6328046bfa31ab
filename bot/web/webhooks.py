"""Takes webhooks in: verify, store with the job, answer. The work comes afterwards."""

import logging

from flask import Blueprint, abort, request
from flask.typing import ResponseReturnValue
from pydantic import BaseModel

from bot.commands.parsing import command_line
from bot.jobs.queue import Queue
from bot.providers.desk import Commented
from bot.providers.host import ForgedError, MalformedError, Pushed, Webhook
from bot.service import Service
from bot.web.deadline import in_time

LARGEST_BODY = 25 * 2**20  # neither forge sends more
LONGEST_NAME = 255

log = logging.getLogger(__name__)


def blueprint(service: Service, queue: Queue) -> Blueprint:
    routes = Blueprint("webhooks", __name__)

    def store(provider: str, webhook: Webhook, event: BaseModel) -> bool:
        with service.database.write() as c:
            return queue.submit(c, provider=provider, id=webhook.id, kind=webhook.kind, work=event)

    @routes.post("/webhooks/<provider>")
    def receive(provider: str) -> ResponseReturnValue:
        webhook = _verified(service, provider)
        event = webhook.event
        if isinstance(event, Commented):  # no more of a comment is stored than its command
            line = command_line(event.body)
            event = event.model_copy(update={"body": service.redact(line)}) if line else None
        repository = getattr(event, "repository", None)  # an error in production has none
        if event is None or not (repository is None or service.settings.serves(repository)):
            return {"status": "ignored", "reason": "its owner is not served" if event else "nothing to do"}
        if isinstance(event, Pushed) and not service.settings.runs_recipes(event.repository):
            return {"status": "ignored", "reason": "its repository is not in run_recipes"}
        if not queue.takes(event):
            return {"status": "ignored", "reason": "no worker can do this; the bot's log says why"}
        named = event.model_dump(include={"repository", "run", "branch"}, exclude_none=True)
        names = (webhook.id, webhook.kind, *named.values())
        if not all(0 < len(name) <= LONGEST_NAME and name.isprintable() for name in names):
            abort(
                400,
                f"The delivery id, repository, run and branch must each be 1 to {LONGEST_NAME} printable characters.",
            )
        if not in_time(lambda: store(provider, webhook, event)):
            return {"status": "repeat", "id": webhook.id}
        queue.wake()
        return {"status": "queued", "id": webhook.id}, 202

    return routes


def _verified(service: Service, provider: str) -> Webhook:
    host = service.hosts.get(provider) or service.monitors.get(provider)
    if host is None:
        abort(404, "No such provider is set up.")
    request.max_content_length = LARGEST_BODY
    try:
        return host.webhook({name.lower(): value for name, value in request.headers}, request.get_data())
    except (ForgedError, MalformedError) as error:
        status = 401 if isinstance(error, ForgedError) else 400
        log.warning(
            "Refused a webhook", extra={"fields": {"provider": provider, "status": status, "error": str(error)}}
        )
        abort(status, service.redact(str(error)))
