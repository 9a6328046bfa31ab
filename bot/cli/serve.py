"""`whyred serve`: the bot."""

import socket
from pathlib import Path

import click
from waitress.server import create_server

from bot.cli import config, daemon
from bot.jobs.missed import ask_for_missed
from bot.web import turns
from bot.web.app import create
from checks.errors import InputError

THREADS = 8
LARGEST_REQUEST = 64 * 2**20  # each route has a lower limit of its own


@click.command()
@click.option("--host", metavar="HOST", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option(
    "--port", metavar="PORT", type=click.IntRange(0, 65535), default=8080, show_default=True, help="0 takes a free one."
)
@config.option
def command(host: str, port: int, config: Path | None) -> None:
    """Run the bot: take webhooks and uploads, review red builds, and serve the API."""
    with daemon.opened(config) as (service, queue), _listen(host, port) as listener:
        server = create_server(
            create(service, queue),
            sockets=[listener],
            threads=THREADS + turns.AT_ONCE,
            max_request_body_size=LARGEST_REQUEST,
            ident="whyred",
        )
        with daemon.working(service, queue):
            ask_for_missed(service)
            click.echo(f"Listening on http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}")
            server.run()
            listener.close()  # so that nobody waits for an answer while the last jobs end


def _listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, TypeError) as error:
        raise InputError(f"Cannot listen on {host}, port {port}: {error}. Give another --host or --port.") from error
