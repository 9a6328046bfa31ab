"""A Python package index with one package, and gates at which a recipe waits until the test lets it go on."""

import io
import threading
import zipfile
from collections import Counter, defaultdict

from werkzeug import Response

from tests.fakes.server import FakeServer, route

WHEEL = "pennies-1.0-py3-none-any.whl"
FILES = {
    "pennies.py": "def add(*amounts):\n    return sum(amounts)\n",
    "pennies-1.0.dist-info/METADATA": "Metadata-Version: 2.1\nName: pennies\nVersion: 1.0\n",
    "pennies-1.0.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    "pennies-1.0.dist-info/RECORD": "",
}


class Mirror(FakeServer):
    def __init__(self):
        super().__init__()
        self.gates = defaultdict(threading.Event)
        self.arrivals = Counter()

    @route("GET", "/simple/pennies/")
    def index(self, request):
        return Response(f'<!DOCTYPE html><a href="/{WHEEL}">{WHEEL}</a>', content_type="text/html")

    @route("GET", f"/{WHEEL}")
    def wheel(self, request):
        with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
            for name, text in FILES.items():
                archive.writestr(name, text)
        return Response(packed.getvalue(), content_type="application/octet-stream")

    @route("GET", "/gates/<name>")
    def gate(self, request, name):
        gate = self.gates[name]
        self.arrivals[name] += 1

        def once_open():  # a body is sent outside the server's lock
            gate.wait(90)
            yield b"open"

        return Response(once_open())
