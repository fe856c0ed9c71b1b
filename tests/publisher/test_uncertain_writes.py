"""What may follow a write whose outcome is not known, and what settles it."""

import pytest

from handoff_shared.contracts.approval import Verdict
from handoff_shared.contracts.publisher import Status
from handoff_shared.destinations.base import Protection
from handoff_shared.problems import Problem
from tests.publisher.stories import after_trying
from tests.publisher.world import CONFIRM_S, MARGIN_S, MAX_ATTEMPTS, WINDOW_S, World

REPEATABLE = ("idempotency_key", "unique_reference")


@pytest.mark.parametrize("then", [["401"], ["429"] * (MAX_ATTEMPTS - 1)], ids=["denied", "spent"])
def test_p6_a_parked_action_that_may_have_been_saved_is_still_looked_for(then):
    world, action_id = after_trying("unique_reference", "reply dropped", *then)
    assert world.status(action_id) is Status.PARKED

    world.repository.catch_up()
    world.reconcile()

    assert world.status(action_id) is Status.PUBLISHED


@pytest.mark.parametrize("stop", [World.withdraw, lambda world, it: world.operate(it, "cancel")])
def test_p6_p9_stopping_an_uncertain_write_neither_cancels_it_nor_probes_by_sending(stop):
    world, action_id = after_trying("unique_reference", "lost", "401")

    stop(world, action_id)
    world.carry_on()

    assert (world.status(action_id), world.sends(action_id)) == (Status.OUTCOME_UNKNOWN, 2)


@pytest.mark.parametrize("protection", Protection)
def test_p7_only_a_key_or_a_unique_name_permits_sending_again(protection):
    world, action_id = after_trying(protection, "lost")

    world.carry_on()

    expected = (Status.PUBLISHED, 2) if protection in REPEATABLE else (Status.OUTCOME_UNKNOWN, 1)
    assert (world.status(action_id), world.sends(action_id)) == expected


@pytest.mark.parametrize(("elapsed_s", "sends"), [(-1, 2), (0, 1)])
def test_p7_a_key_is_used_until_its_window_less_the_margin(elapsed_s, sends):
    world, action_id = after_trying("idempotency_key")
    world.work("reply dropped")

    world.wait(WINDOW_S - MARGIN_S + elapsed_s)
    world.work()

    assert world.sends(action_id) == sends


def test_p7_a_replay_does_not_leave_once_the_window_has_closed():
    world, action_id = after_trying("idempotency_key")
    world.work("reply dropped")
    world.wait(WINDOW_S - MARGIN_S - 1)
    [worker] = world.work(until="send")

    world.wait(2)
    world.run(worker)

    assert (world.status(action_id), world.sends(action_id)) == (Status.OUTCOME_UNKNOWN, 1)


def test_p7_a_second_500_under_one_key_may_be_cached_and_ends_the_replays():
    world, action_id = after_trying("idempotency_key", "500 saved")

    world.carry_on()

    assert (world.status(action_id), world.sends(action_id)) == (Status.OUTCOME_UNKNOWN, 2)


@pytest.mark.parametrize(("fate", "sends"), [("500 unsaved", 2), ("delayed", 1)])
def test_p7_an_operation_status_must_say_failed_and_not_merely_never_heard_of_it(fate, sends):
    world, action_id = after_trying("operation_status", fate)

    world.carry_on()

    assert world.sends(action_id) == sends


def test_p8_a_year_of_empty_searches_proves_nothing():
    world, action_id = after_trying("none", "reply dropped")

    world.carry_on(365, seconds=86_400)

    action = world.actions[action_id]
    assert (action.status, world.sends(action_id)) == (Status.OUTCOME_UNKNOWN, 1)
    assert action.case_opened_at and action.owner


def test_p8_declaring_a_write_absent_permits_exactly_one_more():
    world, action_id = after_trying("none", "lost")

    world.operate(action_id, "absent")
    world.work("lost")
    world.carry_on()

    assert (world.status(action_id), world.sends(action_id)) == (Status.OUTCOME_UNKNOWN, 2)


def test_p10_a_job_is_confirming_then_uncertain_and_published_only_once_read():
    world, action_id = after_trying("none", "job")
    assert world.status(action_id) is Status.CONFIRMING
    world.carry_on(2, seconds=CONFIRM_S)
    assert world.status(action_id) is Status.OUTCOME_UNKNOWN

    world.repository.catch_up()
    world.reconcile()

    assert (world.status(action_id), world.sends(action_id)) == (Status.PUBLISHED, 1)


@pytest.mark.parametrize("removed", [False, True], ids=["mended", "removed"])
def test_p10_a_mismatch_is_a_case_until_a_person_puts_the_destination_right(removed):
    world, action_id = after_trying("none", "altered")
    world.carry_on()
    assert (world.status(action_id), world.sends(action_id)) == (Status.PARKED, 1)

    entry = world.repository.entries.pop("entry-1")
    if removed:
        world.reconcile()
        world.operate(action_id, "absent")
    else:
        approved = world.approvals[action_id].fingerprint
        world.repository.entries[entry.id] = entry.model_copy(update={"fingerprint": approved})
    world.carry_on()

    action = world.actions[action_id]
    assert (action.status, action.case_opened_at) == (Status.PUBLISHED, None)


def test_p14_resuming_passes_the_permit_again_and_is_recorded_by_name():
    world, action_id = after_trying("none", "401")
    world.verdicts[action_id] = Verdict.FORBIDDEN

    world.operate(action_id, "resume")
    world.carry_on()

    assert (world.status(action_id), world.sends(action_id)) == (Status.PARKED, 1)
    assert ("resume", "Sam") in [(s.what, s.by) for s in world.actions[action_id].timeline]


@pytest.mark.parametrize("step", ["resume", "cancel"])
def test_p14_an_unknown_outcome_must_be_resolved_first(step):
    world, action_id = after_trying("none", "lost")

    with pytest.raises(Problem, match="may have been saved"):
        world.operate(action_id, step)


@pytest.mark.parametrize("protection", Protection)
@pytest.mark.parametrize("in_the_backup", [True, False])
def test_p15_a_write_that_a_restore_forgot_is_not_made_twice(protection, in_the_backup):
    world = World(protection)
    action_id = world.approve(announce=in_the_backup)
    backup = world.backup()
    world.sweep()
    world.work()

    world.restore(backup)
    world.sweep()
    world.carry_on()
    world.repository.catch_up()
    world.carry_on()

    assert (world.status(action_id), len(world.repository.entries)) == (Status.PUBLISHED, 1)


def test_p15_nothing_is_written_until_the_approvals_have_been_read_again():
    world, action_id = after_trying("unique_reference")
    world.restore(world.backup())

    world.carry_on()
    assert world.sent == []
    world.sweep()
    world.carry_on()

    assert world.status(action_id) is Status.PUBLISHED
