"""What every page's response has in common: its headers, and errors that a person can read."""

from flask import Response, render_template, request
from werkzeug.http import HTTP_STATUS_CODES

FOR_PROGRAMS = {"api", "webhooks", "metrics", "healthz"}
HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'self'; img-src 'self'; form-action 'self'; "
    "frame-ancestors 'none'; base-uri 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}
NOT_FOUND = "There is nothing at this address, or your account may not see it."


def finish(response: Response) -> Response:
    """Pages share the API's functions, which refuse in JSON. Every 404 is alike, so none says what exists."""
    if request.path.split("/")[1] in FOR_PROGRAMS:
        return response
    if (status := response.status_code) >= 400 and response.is_json:
        cause = NOT_FOUND if status == 404 else response.get_json()["error"]
        response.set_data(render_template("error.html", status=status, name=HTTP_STATUS_CODES[status], cause=cause))
        response.mimetype = "text/html"
    for name, value in HEADERS.items():
        response.headers.setdefault(name, value)
    return response
