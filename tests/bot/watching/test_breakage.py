"""What a merged change hears when the default branch turns red."""

import pytest

from bot.errors import ProviderError
from tests.bot.watching.shop import BROKEN, COMMENTS, GREEN, MENDED, RED, UNRELATED, on_one_forge, said


def test_the_only_change_is_told_once_and_hears_of_the_fix(bot):
    bot.ci("main", GREEN)
    pull = bot.land(BROKEN, "cart")
    red = bot.hear(bot.ci("main", RED))
    bystander = bot.land(UNRELATED, "tax")
    bot.ci("main", RED)
    assert "turned red after this change was merged" in said(pull)
    assert (len(bot.writes), bystander.comments) == (1, [])
    fix = bot.repo.commit("Mend", MENDED)
    bot.hear(bot.ci("main", GREEN))
    bot.hear(red)
    assert "Fixed" in said(pull)
    assert fix[:7] in said(pull)
    assert len(bot.writes) == 2


@on_one_forge
def test_among_several_changes_a_likely_one_is_told_as_a_guess(bot):
    bot.ci("main", GREEN)
    pull, bystander = bot.land(BROKEN, "cart"), bot.land({"README": "Shop"}, "docs")
    bot.ci("main", RED)
    assert "No run has tested this guess" in said(pull)
    assert not bystander.comments


@on_one_forge
def test_nobody_is_told_when_nothing_points_at_one_change(bot):
    bot.ci("main", GREEN)
    bot.land(BROKEN, "cart")
    bot.land(UNRELATED, "tax")
    bot.ci("main", {"test": "error: something went wrong"})
    assert not bot.writes


@on_one_forge
def test_nobody_is_told_without_a_stored_green_run(bot):
    bot.land(BROKEN, "cart")
    bot.ci("main", RED)
    assert not bot.writes


@on_one_forge
def test_nobody_is_told_if_the_same_commit_has_passed(bot):
    bot.ci("main", GREEN)
    bot.land(BROKEN, "cart")
    bot.ci("main", GREEN)
    assert bot.failures(bot.ci("main", RED))[0].verdict == "unknown"
    assert not bot.writes


@on_one_forge
def test_nobody_is_told_of_a_break_that_is_already_over(bot):
    bot.ci("main", GREEN)
    bot.land(BROKEN, "cart")
    late = bot.forge.finish_run("main", RED)
    bot.repo.commit("Mend", MENDED)
    bot.ci("main", GREEN)
    bot.hear(late)
    assert not bot.writes


def test_an_older_green_run_is_no_fix_and_a_rerun_takes_the_blame_back(bot):
    green = bot.ci("main", GREEN)
    pull = bot.land(BROKEN, "cart")
    red = bot.ci("main", RED)
    bot.hear(green)
    assert "Fixed" not in said(pull)
    bot.ci("main", GREEN, rerun_of=red)
    assert "may not have been the cause" in said(pull)


def test_a_notice_whose_answer_was_lost_is_not_doubled(bot):
    bot.ci("main", GREEN)
    pull = bot.land(BROKEN, "cart")
    run = bot.forge.finish_run("main", RED)
    bot.forge.fail("POST", COMMENTS, 502, times=1, landed=True)
    with pytest.raises(ProviderError):
        bot.hear(run)
    bot.hear(run)
    assert "turned red" in said(pull)


@on_one_forge
def test_a_refused_notice_reaches_the_caller_and_a_replay_posts_it(bot):
    bot.ci("main", GREEN)
    pull = bot.land(BROKEN, "cart")
    run = bot.forge.finish_run("main", RED)
    bot.forge.fail("POST", COMMENTS, 403, "Locked", times=1)
    with pytest.raises(ProviderError, match="Locked"):
        bot.hear(run)
    bot.hear(run)
    assert "turned red" in said(pull)
