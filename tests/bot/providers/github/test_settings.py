import pytest

from bot.providers.github.settings import Settings


@pytest.mark.parametrize(
    ("given", "site", "issuer"),
    [
        ({}, "https://github.com", "https://token.actions.githubusercontent.com"),
        ({"url": "https://api.acme.test/api/v3/"}, "https://api.acme.test", "https://api.acme.test/_services/token"),
        ({"url": "https://api.acme.ghe.com"}, "https://acme.ghe.com", "https://token.actions.acme.ghe.com"),
        (
            {"web_url": "https://git.test/", "issuer": "https://id.test/acme"},
            "https://git.test",
            "https://id.test/acme",
        ),
    ],
)
def test_addresses_follow_from_the_api_root_unless_they_are_set(given, site, issuer):
    assert (Settings(**given).site, Settings(**given).actions_issuer) == (site, issuer)


@pytest.mark.parametrize(
    ("given", "said"),
    [
        ({"app_id": 99}, "needs both"),
        ({"private_key": "hush"}, "needs both"),
        ({"app_id": 99, "private_key": "hush", "token": "hush"}, "not both"),
        ({"app_id": 99, "private_key": "hush", "private_key_file": __file__}, "not both"),
        ({"web_url": "git.test"}, "https://"),
    ],
)
def test_settings_that_cannot_work_are_refused_without_showing_a_secret(given, said):
    with pytest.raises(ValueError, match=said) as refused:
        Settings(**given)
    assert "hush" not in str(refused.value)
