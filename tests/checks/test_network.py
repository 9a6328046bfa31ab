"""Which addresses a sandbox may reach. Nothing here opens a connection."""

from ipaddress import ip_address

import pytest

from checks.sandbox.addresses import endpoint, permitted
from checks.sandbox.gateway import own_addresses

CLOSED = """
    0.0.0.0 127.0.0.1 127.9.9.9 10.0.0.1 172.16.0.1 192.168.1.1 169.254.0.1 100.64.0.1 198.18.0.1 192.0.0.100
    168.63.129.16 224.0.0.1 240.0.0.1 255.255.255.255 :: ::1 fe80::1 fec0::1 fd00::1 ff0e::1 ::ffff:10.0.0.1
    ::ffff:11.0.0.1 ::10.0.0.1 64:ff9b::a00:1 2002:a00:1::1 2001::1
"""


@pytest.mark.parametrize("address", CLOSED.split())
def test_address_that_is_not_public_is_refused_whatever_its_name(address):
    assert not permitted("example.com", 443, ip_address(address), allowed=[], own=[])


@pytest.mark.parametrize("address", [*map(ip_address, ["11.0.0.1", "172.32.0.1", "100.128.0.1", "2600::1"])])
def test_public_address_is_reached_unless_it_is_the_machines_own(address):
    assert permitted("example.com", 443, address, allowed=[], own=[])
    assert not permitted("example.com", 443, address, allowed=[], own=[address])


def test_address_in_the_bots_url_is_its_own():
    assert own_addresses("https://192.0.2.7:8443/bot") - own_addresses("") == {ip_address("192.0.2.7")}


@pytest.mark.parametrize(
    ("entry", "reached"),
    [
        ("mirror.test", True),
        ("Mirror.Test.:8081", True),
        ("fd00:0::7", True),
        ("[FD00::7]:8081", True),
        ("mirror.test:8082", False),
        ("[fd00::7]:80", False),
        ("fd00::8", False),
        ("test", False),
    ],
)
def test_list_opens_only_the_host_and_port_that_it_names(entry, reached):
    assert permitted("MIRROR.test", 8081, ip_address("fd00::7"), allowed=[entry], own=[]) is reached


@pytest.mark.parametrize("entry", ["", "https://mirror.test", "*.test", "10.0.0.0/8", "a:0", "a:65536", "a:b"])
def test_entry_that_is_no_host_is_an_error(entry):
    with pytest.raises(ValueError, match="must be hosts or addresses"):
        endpoint(entry)
