"""What every fake shares: a server on loopback, routes, a log of requests and injected faults."""

import json
import re
import threading
import time
import traceback
from dataclasses import dataclass, field
from functools import cache

from werkzeug import Request, Response
from werkzeug.exceptions import HTTPException
from werkzeug.routing import Map, Rule
from werkzeug.serving import WSGIRequestHandler, make_server


class RefusalError(Exception):
    """Raised by a handler to answer with an error."""

    def __init__(self, status, message, **more):
        self.response = reply({"message": message, **more}, status)


@dataclass
class Seen:
    method: str
    path: str
    body: object
    status: int

    @property
    def is_query(self):
        return self.path.endswith("/graphql") and not self.body["query"].startswith("mutation")


@dataclass
class Fault:
    method: str
    path: str
    status: int
    message: str
    times: float
    landed: bool
    headers: dict = field(default_factory=dict)


def reply(body, status=200, headers=None):
    return Response("" if body is None else json.dumps(body), status, headers, mimetype="application/json")


def route(method, path):
    def mark(handler):
        handler.route = (method, path)
        return handler

    return mark


@cache
def _routes_of(fake):
    routes = {name: getattr(getattr(fake, name), "route", None) for name in dir(fake)}
    return Map([Rule(at[1], methods=[at[0]], endpoint=name) for name, at in routes.items() if at])


def _act_once(actions, request):
    for each in actions:
        if re.fullmatch(each[0], request.method) and re.search(each[1], request.path):
            actions.remove(each)
            each[2]()
            break


class _Quiet(WSGIRequestHandler):
    def log(self, *args):
        pass


class FakeServer:
    """Serves its `@route` methods at `.url` inside a `with` block, one request at a time.

    Leaving the block fails the test if a handler crashed or `violations` is not empty.
    """

    def __init__(self):
        self.requests = []
        self.violations = []
        self.latency = 0  # seconds that each request takes. Requests wait side by side
        self._faults = []
        self._interruptions, self._sequels = [], []
        self._lock = threading.Lock()
        self._routes = _routes_of(type(self))

    def __enter__(self):
        self._server = make_server("127.0.0.1", 0, Request.application(self._serve), True, request_handler=_Quiet)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self._server.shutdown()
        self._server.server_close()
        assert not self.violations, "\n".join(self.violations)

    @property
    def writes(self):
        return [seen for seen in self.requests if seen.method != "GET" and not seen.is_query]

    def fail(self, method, path, status, message="Server Error", *, times=float("inf"), landed=False, headers=None):
        """Answer `status` where both patterns match. With `landed`, the request takes effect first."""
        self._faults.append(Fault(method, path, status, message, times, landed, headers or {}))

    def before(self, method, path, action):
        """Call `action` once, just ahead of the next request that both patterns match: a race, made to order."""
        self._interruptions.append((method, path, action))

    def after(self, method, path, action):
        """As `before`, but once the request has taken effect and before it is answered."""
        self._sequels.append((method, path, action))

    def admit(self, request):
        """Runs before each handler; raises RefusalError to turn the request away."""

    def _serve(self, request):
        time.sleep(self.latency)
        _act_once(self._interruptions, request)
        with self._lock:
            fault = self._fault_for(request)
            if fault is None or fault.landed:
                response = self._handle(request)
            if fault:
                fault.times -= 1
                response = reply({"message": fault.message}, fault.status, fault.headers)
            body = request.get_json(force=True, silent=True)
            self.requests.append(Seen(request.method, request.path, body, response.status_code))
        _act_once(self._sequels, request)
        return response

    def _fault_for(self, request):
        for fault in self._faults:
            if fault.times and re.fullmatch(fault.method, request.method) and re.search(fault.path, request.path):
                return fault
        return None

    def _handle(self, request):
        try:
            self.admit(request)
            name, arguments = self._routes.bind_to_environ(request.environ).match()
            return getattr(self, name)(request, **arguments)
        except RefusalError as refusal:
            return refusal.response
        except HTTPException as error:
            return reply({"message": error.name}, error.code)
        except Exception:
            self.violations.append(traceback.format_exc())
            return reply({"message": "The fake crashed"}, 500)
