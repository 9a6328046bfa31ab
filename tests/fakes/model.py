"""A model that follows a script, behind the Messages API that DSH speaks."""

import json
from dataclasses import dataclass
from uuid import uuid4

from werkzeug import Response

from tests.fakes.server import FakeServer, route


@dataclass
class Result:
    """What the model was told."""

    text: str
    is_error: bool


class ScriptedModel(FakeServer):
    """Makes the calls given to `will_call` in one step, and then ends the turn with `ANSWER`."""

    ANSWER = "That is all."

    def __init__(self):
        super().__init__()
        self._next, self._ids = [], []

    def will_call(self, *calls):
        """Each call is a tool's name and its arguments."""
        self._next = [(f"call_{uuid4().hex}", *call) for call in calls]
        self._ids = [call[0] for call in self._next]

    @property
    def results(self):
        """Of the last calls, in their order."""
        contents = [message["content"] for message in self.requests[-1].body["messages"]]
        blocks = [block for content in contents if isinstance(content, list) for block in content]
        told = {block["tool_use_id"]: block for block in blocks if block["type"] == "tool_result"}
        return [Result(_text(told[each]["content"]), told[each].get("is_error", False)) for each in self._ids]

    @route("POST", "/v1/messages")
    def messages(self, request):
        calls, self._next = self._next, []
        blocks = [
            (
                {"type": "tool_use", "id": call_id, "name": name, "input": {}},
                {"type": "input_json_delta", "partial_json": json.dumps(arguments)},
            )
            for call_id, name, arguments in calls
        ] or [({"type": "text", "text": ""}, {"type": "text_delta", "text": self.ANSWER})]
        usage = {"input_tokens": 1, "output_tokens": 1}
        events = [_event("message_start", message={"id": "m", "role": "assistant", "content": [], "usage": usage})]
        for index, (start, delta) in enumerate(blocks):
            events.append(_event("content_block_start", index=index, content_block=start))
            events.append(_event("content_block_delta", index=index, delta=delta))
            events.append(_event("content_block_stop", index=index))
        events.append(_event("message_delta", delta={"stop_reason": "tool_use" if calls else "end_turn"}, usage=usage))
        return Response("".join([*events, _event("message_stop")]), mimetype="text/event-stream")


def _event(kind, **fields):
    return f"event: {kind}\ndata: {json.dumps({'type': kind, **fields})}\n\n"


def _text(content):
    return content if isinstance(content, str) else "".join(block["text"] for block in content)
