"""Figma's REST API: files of nodes, a budget for its top tier of calls, and what only some plans offer."""

from tests.fakes.server import FakeServer, RefusalError, reply, route

EDITED = "2031-03-01T09:00:00Z"


def layer(name, kind="FRAME", *children, **more):
    return {"name": name, "type": kind, "children": list(children), **more}


def _refusal(status, words, headers=None):
    refusal = RefusalError(status, words)
    refusal.response = reply({"status": status, "err": words}, status, headers)
    return refusal


def _cut(node, depth):
    below = {"children": [_cut(child, depth - 1) for child in node["children"]]} if depth else {}
    return {key: value for key, value in node.items() if key != "children"} | below


class FakeFigma(FakeServer):
    NAME = "figma"
    TOKEN = "figd_fake-token"

    def __init__(self):
        super().__init__()
        self.files = {}
        self.top_tier_left = float("inf")  # calls for nodes and images
        self.retry_after = 400_000  # days, as on a seat that may only view
        self.enterprise = False

    def bot_environment(self):
        return {"WHYRED_FIGMA_URL": self.url, "WHYRED_FIGMA_TOKEN": self.TOKEN}

    def add_frame(self, key, node, name, *children, file="Shop designs", **more):
        """Gives the link that Figma's own button copies, which holds the file's name."""
        held = self.files.setdefault(key, {"name": file, "nodes": {}, "variables": {}, "resources": []})
        held["nodes"][node] = layer(name, "FRAME", *children, id=node, **more)
        return f"https://www.figma.com/design/{key}/{file.replace(' ', '-')}?node-id={node.replace(':', '-')}&t=x1-0"

    def add_variable(self, key, name, value):
        """Gives the alias by which a layer is bound to it."""
        variables = self.files[key]["variables"]
        known = f"VariableID:9:{len(variables)}"
        variables[known] = {"id": known, "name": name, "variableCollectionId": "9:0", "valuesByMode": {"1:0": value}}
        return {"type": "VARIABLE_ALIAS", "id": known}

    def add_code_link(self, key, node, name, url):
        self.files[key]["resources"].append({"id": name, "name": name, "url": url, "file_key": key, "node_id": node})

    def admit(self, request):
        if request.headers.get("X-Figma-Token") != self.TOKEN:
            raise _refusal(403, "Invalid token")

    @route("GET", "/v1/me")
    def me(self, request):
        return reply({"id": "1", "handle": "whyred", "email": "whyred@example.com", "img_url": ""})

    @route("GET", "/v1/files/<key>/meta")
    def meta(self, request, key):
        return reply({"file": {"name": self._file(key)["name"], "last_touched_at": EDITED, "editorType": "figma"}})

    @route("GET", "/v1/files/<key>/nodes")
    def nodes(self, request, key):
        depth = request.args.get("depth", 1000, int)
        nodes = {id_: node and {"document": _cut(node, depth)} for id_, node in self._top_tier(request, key).items()}
        return reply({"name": self._file(key)["name"], "lastModified": EDITED, "nodes": nodes})

    @route("GET", "/v1/images/<key>")
    def images(self, request, key):
        found = self._top_tier(request, key).items()
        return reply({"err": None, "images": {id_: node and f"{self.url}/renders/{id_}.png" for id_, node in found}})

    @route("GET", "/v1/files/<key>/variables/local")
    def variables(self, request, key):
        if not self.enterprise:
            raise RefusalError(403, "Limited by Figma plan", error=True)
        collections = {"9:0": {"id": "9:0", "modes": [{"modeId": "1:0", "name": "Light"}], "defaultModeId": "1:0"}}
        meta = {"variables": self._file(key)["variables"], "variableCollections": collections}
        return reply({"status": 200, "error": False, "meta": meta})

    @route("GET", "/v1/files/<key>/dev_resources")
    def resources(self, request, key):
        ids = request.args.get("node_ids")
        held = self._file(key)["resources"]
        return reply({"dev_resources": [each for each in held if not ids or each["node_id"] in ids.split(",")]})

    def _file(self, key):
        if key not in self.files:
            raise _refusal(404, "Not found")
        return self.files[key]

    def _top_tier(self, request, key):
        if self.top_tier_left < 1:
            raise _refusal(429, "Rate limit exceeded", {"Retry-After": str(self.retry_after)})
        self.top_tier_left -= 1
        if not request.args.get("ids"):
            raise _refusal(400, "ids is required")
        return {id_: self._file(key)["nodes"].get(id_) for id_ in request.args["ids"].split(",")}
