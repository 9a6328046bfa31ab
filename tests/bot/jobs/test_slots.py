from bot.jobs.kinds import DELIVERIES, KINDS, RECIPES
from bot.jobs.slots import Slots
from bot.providers.host import Pushed, RunEnded
from bot.running.work import Prove


def test_each_queue_has_its_own_slots():
    slots = Slots({DELIVERIES: 1, RECIPES: 1})
    with slots.take(KINDS[Pushed]) as first, slots.take(KINDS[Pushed]) as second, slots.take(KINDS[RunEnded]) as other:
        assert (bool(first), second, bool(other)) == (True, None, True)
    with slots.take(KINDS[Pushed]) as later:
        assert later


def test_one_proof_gives_way_and_only_when_every_slot_is_taken():
    slots = Slots({RECIPES: 3})
    with slots.take(KINDS[Prove]) as first, slots.take(KINDS[Prove]) as second:
        slots.make_room(RECIPES)
        assert (first.handed_back, second.handed_back) == (False, False)
        with slots.take(KINDS[Pushed]) as push:
            slots.make_room(RECIPES)
            slots.make_room(RECIPES)
            assert (first.cancel.is_set() + second.cancel.is_set(), push.cancel.is_set()) == (1, False)


def test_stopping_hands_back_recipes_and_lets_other_jobs_end():
    slots = Slots({DELIVERIES: 2, RECIPES: 1})
    with slots.take(KINDS[Pushed]) as push, slots.take(KINDS[RunEnded]) as reading:
        slots.close(RECIPES)
        assert (push.handed_back, reading.handed_back) == (True, False)
        with slots.take(KINDS[RunEnded]) as late:
            assert late is None
