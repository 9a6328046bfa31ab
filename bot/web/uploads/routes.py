"""The routes of the CI step: it hands in a Report, and reads the evidence about its base."""

import re

from flask import Blueprint, Response, request
from pydantic import ValidationError

from bot.errors import ProviderError
from bot.jobs.queue import Queue
from bot.providers.whyred import MAX_BYTES
from bot.review.reports import first_fault, redacted
from bot.service import Service
from bot.web.auth import NAMELESS, granted, refuse
from bot.web.uploads.callers import admitted, confirm, identified, readable, refuse_owner
from bot.web.uploads.evidence import of_branch
from bot.web.uploads.storing import accept, keep_outside, request_id
from checks.report import Model, Report

_REPOSITORY = re.compile(r"[^\x00-\x1f\x7f]{1,255}")


def blueprint(service: Service, queue: Queue) -> Blueprint:
    routes = Blueprint("uploads", __name__, url_prefix="/api/v1")

    @routes.post("/reports")
    def upload() -> Response:
        if caller := identified(service):
            return _reply(accept(service, queue, _read(service), caller))
        grant = granted(service, "upload")
        report = _read(service)
        report.repository = repository = report.repository or NAMELESS
        if not _REPOSITORY.fullmatch(repository):
            refuse(422, "The Report's `repository` is not a name such as acme/shop.")
        if not grant.token.covers(repository):
            refuse(403, f"This token is not for {repository}. Make one with `whyred token create --repo`.")
        if not grant.allows(repository):
            refuse_owner(repository)
        found = confirm(service, report, repository)
        if isinstance(found, str):
            return _reply(keep_outside(service, report, repository, found))
        return _reply(accept(service, queue, report, admitted(service, found)))

    @routes.get("/evidence")
    def evidence() -> Response:
        repository, branch, commit = (request.args.get(name, "") for name in ("repository", "branch", "commit"))
        providers = readable(service, repository)
        if not repository or not branch or "\0" in repository + branch + commit:
            refuse(400, "Give `repository` and `branch`.")
        return _reply(of_branch(service, providers, repository, branch, commit))

    @routes.errorhandler(ProviderError)
    def forge_is_down(error: ProviderError) -> tuple[dict[str, str], int]:
        return {"error": service.redact(f"The bot could not ask the forge about this run. {error}")}, 503

    return routes


def _read(service: Service) -> Report:
    if (request.content_length or 0) > MAX_BYTES:
        refuse(413, f"A Report may be at most {MAX_BYTES >> 20} MiB.")
    request.max_content_length = MAX_BYTES
    try:
        report = Report.model_validate_json(request.get_data().decode("utf-8-sig"))
    except UnicodeDecodeError:
        refuse(400, "The body is not UTF-8 text. Send the Report as JSON.")
    except ValidationError as error:
        status = 400 if error.errors()[0]["type"] == "json_invalid" else 422
        refuse(status, f"The body is not a Report: {first_fault(error)}.")
    if report.ok == any(check.failed for check in report.checks):
        refuse(422, "The Report's `ok` contradicts its checks.")
    if not all(re.fullmatch(r"\w{1,64}", sha) for sha in (report.commit, report.tested_commit) if sha):
        refuse(422, "The Report's `commit` and `testedCommit` must be commit hashes.")
    if "call_id" not in report.model_fields_set:
        report.call_id = request_id()
    return redacted(report, lambda text: service.redact(text).replace("\0", "\ufffd"))  # PostgreSQL stores no NUL


def _reply(answer: Model) -> Response:
    return Response(answer.model_dump_json(), mimetype="application/json")
