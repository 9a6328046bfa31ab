"""Which addresses a sandboxed command may connect to."""

import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

Address = IPv4Address | IPv6Address

UNICAST = ip_network("2000::/3")  # leaves out the mapped and translated forms of IPv4 addresses
# Some versions of Python call these global: protocol assignments, Azure's host agent, and tunnels to IPv4.
INWARD = [ip_network(each) for each in ("192.0.0.0/24", "168.63.129.16/32", "2001::/23", "2002::/16")]


def is_public(address: Address) -> bool:
    if address.version == 6 and address not in UNICAST:
        return False
    return address.is_global and not address.is_multicast and not any(address in each for each in INWARD)


def endpoint(text: str) -> tuple[str, int | None]:
    """The host and port of an entry in the operator's list. Without a port it stands for every port."""
    with suppress(ValueError):
        return str(ip_address(text)), None
    found = re.fullmatch(r"(?:([\w.-]+)|\[([\da-f:.]+)\])(?::(\d{1,5}))?", text.lower())
    if not found or not 0 < int(found[3] or 1) < 65536:
        raise ValueError("must be hosts or addresses, each with or without a port, such as mirror.example.com:8081")
    return found[1].rstrip(".") if found[1] else str(ip_address(found[2])), int(found[3]) if found[3] else None


def permitted(host: str, port: int, address: Address, *, allowed: Sequence[str], own: Collection[Address]) -> bool:
    """`address` is what `host` resolved to, and `own` holds this machine's addresses."""
    names = (host.lower().rstrip("."), str(address))
    listed = any(name in names and only in (None, port) for name, only in map(endpoint, allowed))
    return listed or (is_public(address) and address not in own)
