"""Reads Jira's issues: through version 3 of the API on Cloud, and version 2 on Data Center."""

from bot.errors import ProviderError
from bot.providers.atlassian.api import Api, Record, User
from bot.providers.jira.settings import Settings
from bot.providers.jira.text import Rich
from checks.threads import start

FIELDS = "summary,status,issuetype,priority,assignee,description,comment"


class Named(Record):
    name: str


class Comment(Record):
    author: User | None = None
    created: str = ""
    body: Rich = None
    visibility: object = None  # set when only a role or a group may read it


class Comments(Record):
    comments: list[Comment]
    total: int = 0


class Fields(Record):
    summary: str = ""
    status: Named | None = None
    issuetype: Named | None = None
    priority: Named | None = None
    assignee: User | None = None
    duedate: str | None = None
    description: Rich = None
    comment: Comments = Comments(comments=[])


class Issue(Record):
    key: str
    fields: Fields


class _Target(Record):
    url: str = ""


class _RemoteLink(Record):
    object: _Target


class _Found(Record):
    issues: list[Issue]


class Jira(Api):
    def __init__(self, settings: Settings) -> None:
        self.base = f"rest/api/{3 if settings.cloud else 2}"
        super().__init__("Jira", settings, f"{self.base}/myself")

    def issue(self, key: str) -> tuple[Issue, list[str]] | None:
        """With its remote links. A moved issue comes back under its new key."""
        links = start(self._remote_links, key)
        issue = self.find(f"{self.base}/issue/{key}", Issue, fields=FIELDS)
        return (issue, links.result()) if issue else None

    def search(self, jql: str, limit: int, fields: str = FIELDS) -> list[Issue]:
        query = {"jql": jql, "fields": fields, "maxResults": str(limit)}
        if self._account.cloud:
            found = self.find(f"{self.base}/search/jql", _Found, **query)
        else:  # validation would refuse the whole query for one project that the account cannot see
            found = self.find(f"{self.base}/search", _Found, **query, validateQuery="false")
        if found and not found.issues:
            self.confirm()
        return found.issues if found else []

    def _remote_links(self, key: str) -> list[str]:
        try:
            return [link.object.url for link in self.get(f"{self.base}/issue/{key}/remotelink", list[_RemoteLink])]
        except ProviderError as error:
            if error.cause in ("missing", "forbidden"):  # 403 where linking is switched off
                return []
            raise
