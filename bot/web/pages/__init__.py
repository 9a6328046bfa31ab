"""The pages. Each is a function of the service, the viewer and the parts of its address."""

from collections.abc import Callable
from functools import partial

from flask import Blueprint, redirect, url_for
from flask.typing import ResponseReturnValue

from bot.service import Service
from bot.web.pages import digests, frame, history, operating, repositories, run, walk, wording
from bot.web.signin import viewer
from checks.errors import InputError

Page = Callable[..., ResponseReturnValue]

PAGES: dict[str, Page] = {
    "/": repositories.listing,
    "/r/<path:repository>": repositories.one,
    "/r/<path:repository>/-/flaky": repositories.flaky,
    "/digests": digests.listing,
    "/digests/<name>": digests.preview,
    "/connections": operating.connections,
    "/deliveries": operating.deliveries,
    "/r/<path:repository>/-/test": history.page,
    "/r/<path:repository>/-/walk": walk.page,
    "/r/<path:repository>/-/ref/<path:ref>": run.newest,
    "/runs/<id>": run.page,
    "/runs/<id>/log": run.log,
    "/runs/<id>/attachments/<int:check>/<name>": run.attachment,
}


def blueprint(service: Service) -> Blueprint:
    pages = Blueprint("pages", __name__, template_folder="templates", static_folder="static")

    def serve(page: Page, **path: str) -> ResponseReturnValue:
        return page(service, viewer(service), **path)

    for rule, page in PAGES.items():
        name = f"{page.__module__.rpartition('.')[2]}_{page.__name__}"
        pages.add_url_rule(rule, name, partial(serve, page))
    pages.add_url_rule("/deliveries/replay", "replay", partial(serve, operating.replay), methods=["POST"])
    pages.add_url_rule("/favicon.ico", "favicon", lambda: redirect(url_for(".static", filename="icon.svg")))
    for each in wording.FILTERS:
        pages.add_app_template_filter(each)
    pages.register_error_handler(InputError, lambda error: ({"error": str(error)}, 400))
    pages.after_app_request(frame.finish)
    return pages
