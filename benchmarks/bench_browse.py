"""What `whyred browse` adds to Playwright's own time for a page."""

import shutil
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.measure import WHYRED, compare, measure
from checks.browser.visit import PROGRAMS

PAGE = "<!doctype html><title>Shop</title><h1>Cart</h1><ul>" + "<li><a href='/'>Mug</a></li>" * 100
BARE = """
import sys
from playwright.sync_api import sync_playwright

with sync_playwright() as playwright, playwright.chromium.launch(executable_path=sys.argv[1]) as browser:
    page = browser.new_page(viewport={"width": 1280, "height": 800})
    page.goto(sys.argv[2])
    page.locator(":root").aria_snapshot()
    page.screenshot()
"""


class Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *_: object) -> None:
        pass


chromium = next(filter(None, map(shutil.which, PROGRAMS)), None) or sys.exit("Put Chromium or Chrome on PATH.")
with TemporaryDirectory() as folder, ThreadingHTTPServer(("127.0.0.1", 0), partial(Quiet, directory=folder)) as server:
    Path(folder, "index.html").write_text(PAGE)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    url = f"http://127.0.0.1:{server.server_port}/"
    cases = {
        "Playwright alone": partial(measure, sys.executable, "-c", BARE, chromium, url, cwd=Path(folder)),
        "`whyred browse`": partial(measure, *WHYRED, "browse", url, cwd=Path(folder)),
    }
    bare, whyred = compare(cases, rounds=7).values()
    server.shutdown()
    print(f"\nwhyred adds {whyred.wall - bare.wall:.2f} s (target 1).")
