"""What the fakes of Jira and Confluence share: editions, credentials, contracts and the query language."""

import os
import re
from pathlib import Path

from tests.fakes import openapi
from tests.fakes.server import FakeServer, RefusalError

# Read on import, because each test starts without WHYRED_* variables.
CONTRACTS = os.environ.get("WHYRED_TEST_CONTRACTS")
EDITIONS = ("cloud", "data-center")

_STRING = r'"(?:[^"\\\n]|\\["\\])*"'
_CLAUSE = re.compile(rf"(\w+) (=|~|in) (\w+|{_STRING}|\({_STRING}(?:, ?{_STRING})*\))(?: AND (?=\w)|$)")


class FakeAtlassian(FakeServer):
    email = "bot@example.com"
    token = "atlassian-token-for-tests"

    def __init__(self, edition="cloud"):
        super().__init__()
        assert edition in EDITIONS
        self.cloud = edition == "cloud"
        self.queries = []

    def variables(self, prefix):
        return {f"{prefix}_URL": self.url, f"{prefix}_TOKEN": self.token} | (
            {f"{prefix}_EMAIL": self.email} if self.cloud else {}
        )

    def signed_in(self, request):
        """The other edition's scheme is refused. A wrong token in the right scheme makes the caller anonymous."""
        given = request.authorization
        if given and self.cloud and given.type != "basic":
            raise RefusalError(403, "Failed to parse Connect Session Auth Token")
        if given and not self.cloud and given.type != "bearer":
            raise RefusalError(401, "Basic Authentication has been disabled on this instance.")
        if self.cloud:
            return bool(given) and (given.username, given.password) == (self.email, self.token)
        return bool(given) and given.token == self.token

    def check(self, request, contract):
        if CONTRACTS:
            self.violations += openapi.load(Path(CONTRACTS, contract)).violations(request)

    def clauses(self, query, fields):
        """{field: values} of clauses joined by AND. It knows no more of JQL and CQL, and refuses the rest."""
        self.queries.append(query)
        rest, found = re.sub(r"(?i) order by \w+( desc| asc)?$", "", query), {}
        while rest:
            clause = _CLAUSE.match(rest)
            if not clause or clause[1] not in fields:
                raise RefusalError(400, "Could not parse the query", errorMessages=["Error in the query"])
            quoted = [re.sub(r"\\(.)", r"\1", each[1:-1]) for each in re.findall(_STRING, clause[3])]
            found[clause[1]], rest = quoted or [clause[3]], rest[clause.end() :]
        for text in found.get("text", []):
            if not text.strip() or text.count('"') % 2 or re.search(r"[\[\]{}()^\\]|^[*?]|\b(AND|OR|NOT)$", text):
                raise RefusalError(400, "Unable to parse the text", errorMessages=["Unable to parse the text"])
        return found


def matches(clauses, text):
    """As the real index does, it knows words and not the punctuation between them."""
    index = f" {' '.join(_words(text))} "
    terms = re.findall(r'"[^"]*"|\S+', " ".join(clauses.get("text", [])))
    return all(f" {' '.join(_words(term))} " in index for term in terms)


def _words(text):
    return re.findall(r"\w+", text.lower())
