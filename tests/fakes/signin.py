"""The forges' authorization-code flow, and what they tell an application about the person."""

import uuid
from base64 import urlsafe_b64encode
from dataclasses import dataclass
from hashlib import sha256
from urllib.parse import urlencode

from werkzeug import Response
from werkzeug.utils import redirect

from tests.fakes.server import FakeServer, RefusalError, reply, route


@dataclass
class Person:
    login: str
    owners: tuple = ()  # the organizations or groups that they are a member of
    repositories: tuple = ()  # that they can read
    invited: tuple = ()  # owners that they have not joined
    guest: tuple = ()  # GitLab projects whose code they cannot read


class SignIn(FakeServer):
    """Give the bot `sign_in_environment(url)`, and set `person` to whoever is signed in at the forge.

    With `person` None, they decline.
    """

    CLIENT_ID = "fake-client-id"
    CLIENT_SECRET = "fake-client-secret"

    def __init__(self):
        super().__init__()
        self.person = Person("maintainer", ("acme",), ("acme/shop",))
        self.callbacks = []
        self._codes, self._people = {}, {}

    def sign_in_environment(self, url):
        """Registers the bot at `url` as an application."""
        self.callbacks.append(f"{url}/sign-in/{self.SIGN_IN_AS}/callback")
        prefix = f"WHYRED_{self.SIGN_IN_AS.upper()}_CLIENT"
        return {"WHYRED_URL": url, f"{prefix}_ID": self.CLIENT_ID, f"{prefix}_SECRET": self.CLIENT_SECRET}

    def _authorize(self, request):
        """Stands for the page, and for the person who presses its button."""
        asked = request.args
        if asked.get("client_id") != self.CLIENT_ID or asked.get("redirect_uri") not in self.callbacks:
            raise RefusalError(400, "The client is unknown, or the redirect URI is not its own.")
        if asked.get("response_type") != "code" or asked.get("code_challenge_method", "S256") != "S256":
            raise RefusalError(400, "The response type or the challenge's method is not supported.")
        answer = {"code": uuid.uuid4().hex} if self.person else {"error": "access_denied"}
        if self.person:
            self._codes[answer["code"]] = asked, self.person
        return redirect(f"{asked['redirect_uri']}?{urlencode(answer | {'state': asked.get('state', '')})}")

    def _exchange(self, request):
        given = request.form
        if (given.get("client_id"), given.get("client_secret")) != (self.CLIENT_ID, self.CLIENT_SECRET):
            return {"error": "invalid_client"}
        asked, person = self._codes.pop(given.get("code"), (None, None))
        challenge = urlsafe_b64encode(sha256(given.get("code_verifier", "").encode()).digest()).decode().rstrip("=")
        if not asked or given.get("redirect_uri") != asked["redirect_uri"]:
            return {"error": "invalid_grant"}
        if asked.get("code_challenge", challenge) != challenge:
            return {"error": "invalid_grant"}
        token = f"fake-person-{uuid.uuid4().hex}"
        self._people[token], self.tokens[token] = person, self._personal_token(person.login)
        return {"access_token": token, "token_type": "bearer", "scope": asked.get("scope", "")}

    def _person_of(self, request):
        return self._people.get(request.headers.get("Authorization", "").partition(" ")[2])


class GitHubSignIn(SignIn):
    SIGN_IN_AS = "github"

    @route("GET", "/login/oauth/authorize")
    def authorize(self, request):
        return self._authorize(request)

    @route("POST", "/login/oauth/access_token")
    def exchange(self, request):
        """A refusal has the status 200 too, and JSON has to be asked for."""
        answer = self._exchange(request)
        if "error" in answer:
            wrong_client = answer["error"] == "invalid_client"
            answer = {"error": "incorrect_client_credentials" if wrong_client else "bad_verification_code"}
        if "application/json" in request.headers.get("Accept", ""):
            return reply(answer)
        return Response(urlencode(answer), mimetype="application/x-www-form-urlencoded")

    @route("GET", "/user/memberships/orgs")
    def list_memberships(self, request):
        person = self._person_of(request) or Person("")
        states = dict.fromkeys(person.owners, "active") | dict.fromkeys(person.invited, "pending")
        found = [{"state": state, "organization": {"login": owner}} for owner, state in states.items()]
        return self._page(request, [each for each in found if request.args.get("state") in (None, each["state"])])

    @route("GET", "/user/repos")
    def list_own_repositories(self, request):
        person = self._person_of(request) or Person("")
        return self._page(request, [{"full_name": name} for name in person.repositories])


class GitLabSignIn(SignIn):
    SIGN_IN_AS = "gitlab"

    @route("GET", "/oauth/authorize")
    def authorize(self, request):
        if request.args.get("scope") != "read_api":
            raise RefusalError(400, "The requested scope is invalid, unknown, or malformed.")
        return self._authorize(request)

    @route("POST", "/oauth/token")
    def exchange(self, request):
        granting = request.form.get("grant_type") == "authorization_code"
        answer = self._exchange(request) if granting else {"error": "unsupported_grant_type"}
        return reply(answer, {None: 200, "invalid_client": 401}.get(answer.get("error"), 400))

    @route("GET", "/api/v4/groups")
    def list_own_groups(self, request):
        person = self._person_of(request) or Person("")
        return self._page(request, [{"full_path": name} for name in person.owners])

    def _projects_of(self, request, person):
        guest = person.guest if request.args.get("min_access_level", 0, int) <= 10 else ()
        return self._page(request, [{"path_with_namespace": name} for name in (*person.repositories, *guest)])
