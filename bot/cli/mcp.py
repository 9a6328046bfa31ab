"""`whyred mcp`: passes an agent's calls to the bot, and the bot's text back."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import anyio
import click
from mcp import types
from mcp.server import Server, ServerRequestContext
from mcp.server.stdio import stdio_server

from bot.agents import tools
from bot.errors import ProviderError
from bot.git import Repository
from bot.providers import whyred
from checks.errors import InputError

SECONDS = 30
LONGEST_ERROR = 2_000

_READ_ONLY = types.ToolAnnotations(read_only_hint=True, destructive_hint=False, idempotent_hint=True)
_SETUP = (
    "Start `whyred mcp` with WHYRED_URL set to the bot's address, and WHYRED_TOKEN to a token from "
    "`whyred token create NAME --scope read`."
)


@click.command("mcp")
def command() -> None:
    """Offer the tools that read the bot to an agent, over MCP on standard input and output.

    Set WHYRED_URL and WHYRED_TOKEN. The current folder gives the default repository and branch.
    """
    anyio.run(_serve)


async def _serve() -> None:
    server = Server("whyred", on_list_tools=_list, on_call_tool=_call)
    async with stdio_server() as (incoming, outgoing):
        await server.run(incoming, outgoing, server.create_initialization_options())


async def _list(_: ServerRequestContext[Any], __: types.PaginatedRequestParams | None) -> types.ListToolsResult:
    listed = [
        types.Tool(
            name=each["name"], description=each["description"], input_schema=each["parameters"], annotations=_READ_ONLY
        )
        for each in tools.described()
    ]
    return types.ListToolsResult(tools=listed)


async def _call(_: ServerRequestContext[Any], params: types.CallToolRequestParams) -> types.CallToolResult:
    text, failed = f"The bot did not answer in {SECONDS} s. Try again, or ask its operator to look at it.", True
    with anyio.move_on_after(SECONDS):
        text, failed = await anyio.to_thread.run_sync(_ask, params.name, params.arguments or {}, abandon_on_cancel=True)
    return types.CallToolResult(content=[types.TextContent(text=text)], is_error=failed)


def _ask(name: str, arguments: Mapping[str, object]) -> tuple[str, bool]:
    """The text, and whether it is an error."""
    if name not in tools.TOOLS:
        return tools.NO_SUCH_TOOL, True
    if not (bot := whyred.connect(os.environ, None)) or not os.environ.get("WHYRED_TOKEN", "").strip():
        return _SETUP, True
    given = {
        key: value if isinstance(value, str) else json.dumps(value)
        for key, value in arguments.items()
        if value is not None
    }
    try:
        tools.TOOLS[name].read(given)  # or an argument could pose as the folder
        return bot.tool(name, given | _folder()), False
    except (InputError, ProviderError) as error:
        return str(error)[:LONGEST_ERROR], True


def _folder() -> dict[str, str]:
    """Read for each call, as the agent commits and changes branch."""
    if not (repository := Repository.find(Path.cwd())):
        return {}
    found = {"here": repository.name(), "branch": repository.branch(), "head": repository.resolve("HEAD")}
    return {key: value for key, value in found.items() if value}
