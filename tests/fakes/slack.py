"""One incoming webhook of Slack, and one of a chat that takes Slack's format and shows only its `text`."""

import json
import re

from werkzeug import Response

from tests.fakes.server import FakeServer, reply, route

MAX_TEXT = 40_000
MAX_BLOCKS = 50
MAX_SECTION = 3_000
MAX_HEADER = 150
MAX_IN_BLOCKS = 13_000  # not documented, but seen
MAX_DISCORD = 2_000


class FakeSlack(FakeServer):
    """with FakeSlack() as slack:      # post to slack.webhook, or to slack.discord_webhook
    assert "SHOP-42" in slack.shown[0]  # slack.messages holds the payloads
    assert not slack.pings
    """

    SECRET = "fakeWebhookSecret0123456"

    def __init__(self):
        super().__init__()
        self.messages, self.archived = [], False

    @property
    def webhook(self):
        return f"{self.url}/services/T01/B01/{self.SECRET}"

    @property
    def discord_webhook(self):
        return f"{self.url}/api/webhooks/1/{self.SECRET}/slack"

    @property
    def shown(self):
        """Each message as Slack shows it: blocks take the place of the text."""
        return ["\n\n".join(_texts(message)) or message["text"] for message in self.messages]

    @property
    def pings(self):
        """Slack's own, and the bare names that the other chats act on."""
        texts = [*self.shown, *(message.get("text", "") for message in self.messages)]
        return re.findall(r"<[!@#][^>]*>|(?<!\w)@\w+", "\n".join(texts))

    @route("POST", "/services/T01/B01/<secret>")
    def post(self, request, secret):
        message = request.get_json(silent=True)
        if secret != self.SECRET:
            return Response("no_service", 404)
        if not isinstance(message, dict):
            return Response("invalid_payload", 400)
        if not (message.get("text") or message.get("blocks")):
            return Response("no_text", 400)
        if self.archived:
            return Response("channel_is_archived", 410)
        blocks = message.get("blocks", [])
        if len(blocks) > MAX_BLOCKS or not all(map(_is_valid, blocks)):
            return Response("invalid_blocks", 400)
        if len(json.dumps(blocks, ensure_ascii=False)) > MAX_IN_BLOCKS:
            return Response("msg_blocks_too_long", 400)
        if len(message.get("text", "")) > MAX_TEXT:
            return Response("msg_too_long", 400)
        self.messages.append(message)
        return Response("ok")

    @route("POST", "/api/webhooks/1/<secret>/slack")
    def post_to_discord(self, request, secret):
        text = request.get_json().get("text", "")
        if secret != self.SECRET:
            return reply({"message": "Invalid Webhook Token", "code": 50027}, 401)
        if not text:
            return reply({"message": "Cannot send an empty message", "code": 50006}, 400)
        if _length(text) > MAX_DISCORD:
            return reply({"message": "Invalid Form Body", "code": 50035}, 400)
        self.messages.append({"text": text})
        return Response("ok")


def _length(text):
    return len(text.encode("utf-16-le")) // 2


def _texts(message):
    return [block["text"]["text"] for block in message.get("blocks", [])]


def _is_valid(block):
    text = block.get("text", {})
    most = {("section", "mrkdwn"): MAX_SECTION, ("section", "plain_text"): MAX_SECTION}
    most["header", "plain_text"] = MAX_HEADER
    known = {"type", "text", "verbatim" if text.get("type") == "mrkdwn" else "emoji"}
    return set(text) <= known and 0 < _length(text.get("text", "")) <= most.get((block["type"], text.get("type")), 0)
