"""Finds the secrets in variables: whole values, and parts of URLs, connection strings and JSON."""

import json
import re
from base64 import b64decode
from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import NamedTuple
from urllib.parse import unquote

from checks.text import secret_names
from checks.text.randomness import is_natural, is_random

MIN_SECRET_LENGTH = 6

_MAX_DEPTH = 20
# Default passwords of test databases, and switches. As secrets they would mask ordinary words and test ids.
_PLACEHOLDERS = {"password", "postgres", "mariadb", "rabbitmq", "required", "optional", "enabled", "disabled"}
_BASE64 = re.compile(r"[A-Za-z0-9+/]{12,}={0,2}")
_PEM_ARMOR = re.compile(r"-----(?:BEGIN|END) [A-Z0-9 ]+-----")
_URL = re.compile(r"[a-z][a-z0-9+.:-]*://[^/?#]*(?P<path>.*)")
_CONNECTION_STRING = re.compile(r"[A-Za-z][A-Za-z_ ]{1,30}=[^=]{1,256}[; ][A-Za-z_]{2,30}=")
_PATH = re.compile(r"(?:~|\.\.?)/|/[A-Za-z_.][a-z_.-]{2,20}/(?!\S*[+=])|[A-Za-z]:[\\/]|\\\\|unix:")
_URL_USER = re.compile(r"://([^\s/:@]{8,512})(?::(?:x-oauth-basic|[xX])?)?@")
_ADDRESS_PASSWORDS = [
    re.compile(r"://[^\s/:@]{0,256}:([^\s/]{1,512})@"),
    re.compile(r"://[^\s/:@]{0,256}:(?!\d+/)([^\s@]{1,512})@"),  # with an unescaped slash
    re.compile(r"^[\w.-]+:(\S+)@(?:tcp|unix)\("),  # Go's MySQL driver
    re.compile(r":(?:thin|oci):[\w.-]+/(\S{1,512})@"),  # Oracle's JDBC driver
]
_PARAMETER = re.compile(
    r"""(?<![\w.-])(--[\w-]++(?=[ ][^-])|[\w.-]++(?=["']?[ ]?(?:=(?!=)|:(?!//))))  # the name
        ["']?[ ]?[=:]?[ ]?(?:(?i:bearer|basic|token)(?:[ ]|%20))?
        (?=("[^"]{0,4096}"|'(?:\\.|[^'\\]){0,4096}'|\{[^{}]{0,4096}\}|(?:(?![&,][\w.-]+=)[^\s;"']){1,512}))""",
    re.VERBOSE,
)
_SEMICOLON_PARAMETER = re.compile(r";\s*([\w ]{1,40})=([^;\n]+)")  # its name and value may contain spaces
_DELIMITERS = re.compile(r"""[\s,;"'\[\]{}]+|=(?!=|$)|[&?#](?=[\w.-]+=)""")
# A digest, a host or file name, or a relative path or image name.
_PUBLIC_SHAPE = re.compile(
    r".*\bsha(?:1|256|384|512)[:-].*|[a-z0-9_.-]+\.[a-z]{2,10}(?::\d+)?|[a-z0-9_.@:-]+/[a-z0-9_.@:/-]+"
)
_COMMIT_ROUTE = re.compile(r"[/@][0-9a-f]{40}\b")


class Secret(NamedTuple):
    text: str
    whole_only: bool = False  # it has public parts, such as a host, so its fragments are not secret


class Findings(NamedTuple):
    secrets: set[Secret]
    public_values: set[str]  # shas, branches and paths, which stay readable even if a secret contains them


class _Field(NamedTuple):
    name: str
    value: str
    is_secret: bool  # by its name, or by the name of the JSON value that contains it
    is_json: bool = False


def find_secrets(environ: Mapping[str, str]) -> Findings:
    secrets: set[Secret] = set()
    random_values: set[str] = set()
    public_values: set[str] = set()
    for field in _list_fields(environ):
        secrets.update(filter(_is_maskable, _find_declared(field)))
        if field.is_json:
            continue
        secrets.update(filter(_is_maskable, _find_embedded(field.value)))
        if field.is_secret or not secret_names.is_public_name(field.name):
            random_values.update(_find_random(field.value))
        elif len(field.value) >= MIN_SECRET_LENGTH:
            public_values.add(field.value)
    public_values = {value for value in public_values if not any(secret.text in value for secret in secrets)}
    secrets.update(Secret(text) for text in random_values if not _repeats_public_value(text, public_values))
    return Findings(secrets, public_values)


def is_path(text: str) -> bool:
    """A base64 value can start with a slash too, so the first directory has to look like a word."""
    return bool(_PATH.match(text))


def _is_maskable(secret: Secret) -> bool:
    return len(secret.text) >= MIN_SECRET_LENGTH and secret.text not in _PLACEHOLDERS


def _repeats_public_value(text: str, public_values: set[str]) -> bool:
    """Whether all that is random in `text` is public: a variable with an unknown name may repeat the commit sha."""
    if any(text in value for value in public_values):
        return True
    return any(not is_random(text.replace(value, "")) for value in public_values if value in text)


def _list_fields(environ: Mapping[str, str]) -> Iterator[_Field]:
    for name, value in environ.items():
        if len(value) >= MIN_SECRET_LENGTH and not secret_names.is_free_text_name(name):
            yield from _expand_field(_Field(name, value.strip(), secret_names.is_secret_name(name)), _MAX_DEPTH)


def _expand_field(field: _Field, max_depth: int) -> Iterator[_Field]:
    """`field`, and the values inside it if it is JSON or base64."""
    members = _parse_json(field) if max_depth else None
    yield field._replace(is_json=members is not None)
    for name, value in members or ():
        is_labelled = secret_names.is_descriptive_name(name) or secret_names.is_public_name(name)
        inherits = field.is_secret and not is_labelled and not (value.isalpha() and is_natural(value))
        yield from _expand_field(
            _Field(name, value.strip(), inherits or secret_names.is_secret_parameter(name)), max_depth - 1
        )
    if max_depth and (decoded := _decode_base64(field.value)):
        yield from _expand_field(field._replace(value=decoded), max_depth - 1)


def _parse_json(field: _Field) -> list[tuple[str, str]] | None:
    """The names and values in a JSON object or array, with nested ones as JSON. None for any other value."""
    if not field.value.startswith(("{", "[")):
        return None
    try:
        document = json.loads(field.value, strict=False)
        members = document.items() if isinstance(document, dict) else [(field.name, each) for each in document]
        return [(name, value if isinstance(value, str) else json.dumps(value)) for name, value in members]
    except (ValueError, RecursionError):
        return None


def _decode_base64(value: str) -> str | None:
    if not _BASE64.fullmatch(value):
        return None
    try:
        decoded = b64decode(value + "==").decode("ascii").strip()
    except ValueError:
        return None
    return decoded if "".join(decoded.split()).isprintable() else None


def _find_declared(field: _Field) -> Iterator[Secret]:
    """The value of a field whose name marks it as secret."""
    value = field.value
    if not field.is_secret:
        return
    is_password = secret_names.is_password_name(field.name)
    if field.is_json or _URL.match(value) or (_CONNECTION_STRING.match(value) and not is_password):
        yield Secret(value, whole_only=True)
        return
    if is_path(value) and not is_password and ("." in value or not is_random(value)):
        return
    for line in _PEM_ARMOR.sub("\n", value).split("\n"):
        yield Secret(line.strip())
        for item in (*line.split(","), line.rpartition(":")[2]):  # a list of keys, or `user:password`
            if not item.strip().isalpha():
                yield Secret(item.strip())


def _find_embedded(value: str) -> Iterator[Secret]:
    """The credentials in URLs, connection strings, headers and command lines."""
    credentials = [user for user in _URL_USER.findall(value) if not is_natural(user)]
    for pattern in _ADDRESS_PASSWORDS:
        credentials += pattern.findall(value)
    for credential in credentials:
        yield from (Secret(credential), Secret(unquote(credential)))
    for name, quoted in _PARAMETER.findall(value) + _SEMICOLON_PARAMETER.findall(value):
        if secret_names.is_secret_parameter(name):
            text = quoted.strip("\"'{} ")
            for spelling in (text, unquote(text)):
                yield from _find_declared(_Field(name, spelling, is_secret=True))


def _find_random(value: str) -> Iterator[str]:
    """The random-looking tokens in `value`, except those whose shape or parameter name shows them to be public."""
    for previous, token in pairwise(["", *_DELIMITERS.split(value)]):
        if not is_random(token) or is_path(token):
            continue
        if url := _URL.match(token):
            yield from filter(is_random, _COMMIT_ROUTE.sub("", url["path"]).split("/"))
        elif not _PUBLIC_SHAPE.fullmatch(token) and not secret_names.is_public_name(previous):
            yield token
