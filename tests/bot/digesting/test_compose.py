from datetime import UTC, datetime

from bot.digesting.compose import ANYONE, WITHHELD, compose
from digest.model import Block, Rows
from digest.settings import DigestSettings


def test_public_digest_says_only_that_a_trackers_block_is_withheld():
    block = Block(id="jira.done", title="Done", provider="jira", rank=1, load=lambda ask: Rows([], 0))
    ours = Block(id="github.merged", title="Merged", provider="github", rank=2, load=block.load)
    now = datetime.now(UTC)
    for blocks, named in [
        ([block, ours], ["jira.done", "github.merged"]),
        ([block, ours], ["jira.done"]),
        ([block], []),
    ]:
        settings = DigestSettings(blocks=named) if named else DigestSettings()
        assert compose("team", settings, blocks, now, now, ANYONE, scope=[], accounts={}, redact=str).notes == [
            WITHHELD
        ]
