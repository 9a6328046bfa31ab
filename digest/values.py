"""Reads a digest's values as people write them. Each reader raises ValueError with what it would understand."""

import os
import re
from datetime import time
from functools import cache
from zoneinfo import available_timezones

DAYS = ("Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday")  # numbered as in DSH and cron
MOST_ROWS = 50
OTHERS = "*"  # in `blocks`, every block that is not named

_SPANS = {"daily": "sun-sat", "all": "sun-sat", "weekday": "mon-fri", "weekend": "sat-sun"}
_SWITCH = {"true": True, "on": True, "yes": True, "1": True, "false": False, "off": False, "no": False, "0": False}


def clock(value: object) -> time:
    text = f"{value:.2f}" if isinstance(value, float) else str(value)  # TOML reads a bare 9.30 as 9.3
    if found := re.fullmatch(r"(\d\d?)(?:[:.h]?([0-5]\d)(?::00)?)?\s*(?:([ap])\.?m\.?)?", text.strip().lower()):
        hour, minute, half = int(found[1]), int(found[2] or 0), found[3]
        if hour in (range(1, 13) if half else range(24)):
            return time(hour % 12 + 12 * (half == "p") if half else hour, minute)
    raise ValueError("a time such as 09:00")


def day_words(value: object) -> list[str]:
    """Splits a list of days, keeping each range whole."""
    text = re.sub(r"(?i)every ?day", "daily", " ".join(words(value)))
    return re.sub(r"(?i) ?(?:[-\u2013]|\.\.|\bto\b) ?", "-", text).split()


def day_span(word: str) -> list[int]:
    """The days of one name, number or range. A range may pass Sunday."""
    word = word.lower()
    first, dash, last = _SPANS.get(word.removesuffix("s"), word).partition("-")
    start = _day(first)
    return [(start + step) % 7 for step in range((_day(last if dash else first) - start) % 7 + 1)]


def days(value: object) -> tuple[int, ...]:
    return tuple(sorted({day for word in day_words(value) or [""] for day in day_span(word)}))


def zone(value: object) -> str:
    if found := _zones().get("_".join(str(value).lower().split())):
        return found
    raise ValueError("a time zone such as Europe/Berlin")


def machine_zone() -> str:
    """UTC where the machine names none."""
    name = os.environ.get("TZ", "").removeprefix(":") or "/etc/localtime"
    name = os.path.realpath(name).rpartition("zoneinfo/")[2] if name.startswith("/") else name
    return _zones().get(name.lower(), "UTC")


def limit(value: object) -> int:
    if (found := re.fullmatch(r"(\d{1,3})(\.0)?", str(value).strip())) and 1 <= int(found[1]) <= MOST_ROWS:
        return int(found[1])
    raise ValueError(f"a number from 1 to {MOST_ROWS}")


def switch(value: object) -> bool:
    if (found := _SWITCH.get(str(value).strip().lower())) is None:
        raise ValueError("true or false")
    return found


def block_id(name: object) -> str:
    return str(name).strip().lower().replace("_", "-")


def words(value: object) -> list[str]:
    return " ".join(map(str, value if isinstance(value, list | tuple) else [value])).replace(",", " ").split()


def _day(word: str) -> int:
    for number, name in enumerate(DAYS):
        if word == str(number) or (len(word) > 1 and name.lower().startswith(word[:3])):
            return number
    raise ValueError("a day such as Mon, a range such as Mon-Fri, or a number from 0 (Sunday) to 6")


@cache
def _zones() -> dict[str, str]:
    return {name.lower(): name for name in available_timezones() - {"localtime", "Factory"}}
