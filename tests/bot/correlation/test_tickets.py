import pytest

from bot.correlation.tickets import keys


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Round totals for SHOP-42.", ["SHOP-42"]),
        ("feature/fix_shop-42-totals", ["SHOP-42"]),
        ("[SHOP-1] and API-7, SHOP-1 again", ["SHOP-1", "API-7"]),
        ("UTF-8, SHA-256 and CVE-2031-1", []),
        ("WORKSHOP-3, SHOP-4x, shop-1.3.0", []),
    ],
)
def test_only_whole_keys_of_known_projects_are_tickets(text, expected):
    assert keys(["SHOP", "api"], text) == expected


def test_nothing_is_a_ticket_without_projects():
    assert keys([], "SHOP-42 -1") == []
