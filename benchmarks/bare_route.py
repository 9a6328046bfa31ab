"""The peers of the bot on waitress: a Flask route that makes one synced insert, and a bare page. Prints its port."""

import sqlite3
import sys
import threading

from flask import Flask, render_template, request
from waitress.server import create_server

app, lock = Flask(__name__), threading.Lock()
PAGE = app.jinja_env.from_string("<!doctype html><ul>{% for row in rows %}<li>{{ row }}{% endfor %}</ul>")
database = sqlite3.connect(sys.argv[1], check_same_thread=False, isolation_level=None)
database.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; CREATE TABLE deliveries (id, body)")


@app.post("/webhooks/github")
def receive() -> tuple[str, int]:
    row = request.headers["X-GitHub-Delivery"], request.get_data()
    with lock:
        database.execute("INSERT INTO deliveries VALUES (?, ?)", row)
    return "", 202


@app.get("/")
def page() -> str:
    return render_template(PAGE, rows=range(20))


server = create_server(app, host="127.0.0.1", port=0, threads=8)
print(server.effective_port, flush=True)
server.run()
