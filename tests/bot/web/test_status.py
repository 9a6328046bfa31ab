from tests.bot.web.live_bot import live_bot
from tests.fakes.github import FakeGitHub


def test_status_is_kept_for_a_while_and_tells_no_detail(tmp_path, repo):
    repo.commit("Start", {"a.txt": "a"})
    with FakeGitHub(repo.path) as forge:
        with live_bot(tmp_path / "one", forge) as bot:
            token = bot.token("read", "acme/shop")
            status = bot.get("status", token).json()
            asked = len(forge.requests)
            assert bot.get("status", token, format="text").text.endswith("for acme/shop.\ngithub: Connected.\n")
            assert len(forge.requests) == asked > 0
            assert bot.get("status", None).status_code == 401
        assert status["token"]["scopes"] == ["read"]
        assert status["connections"] == [{"name": "github", "ok": True, "text": "Connected."}]

        wrong = forge.bot_environment() | {"WHYRED_GITHUB_TOKEN": "a-revoked-token"}
        forge.bot_environment = lambda: wrong
        with live_bot(tmp_path / "two", forge) as bot:
            [state] = bot.get("status", bot.token("read")).json()["connections"]
        assert not state["ok"]
        assert "whyred doctor" in state["text"]
        assert "127.0.0.1" not in state["text"]
