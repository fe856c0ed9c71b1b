"""What is sent, who may send it, and how long it is tried."""

import pytest

from handoff_publisher.rules.attempts import Lease, close
from handoff_shared.contracts.approval import Verdict
from handoff_shared.contracts.publisher import Outcome, Status
from handoff_shared.destinations.entries import Receipt
from tests.publisher.stories import after_trying, reconfigure
from tests.publisher.world import LEASE_S, MAX_ATTEMPTS, WINDOW_S, World


def test_p1_an_approval_announced_again_or_under_another_id_is_one_action():
    world, action_id = after_trying("none")
    renamed = world.approvals[action_id].model_copy(update={"action_id": "act_other"})

    world.deliver(world.events[0])
    world.commit(lambda ledger: ledger.record(renamed, "another event"))

    assert list(world.actions) == [action_id]


def test_m5_a_withdrawal_that_comes_before_its_approval_still_holds():
    world = World("none")
    action_id = world.approve(announce=False)
    world.withdraw(action_id)

    world.deliver(world.events[0])
    world.carry_on()

    assert (world.status(action_id), world.sent) == (Status.CANCELLED, [])


def test_p2_the_request_is_frozen_at_the_first_attempt():
    world, action_id = after_trying("none", "unreachable")
    world.repository.render = lambda entry: b"what a later version would send"

    world.carry_on()

    first, second = world.sent
    assert (first.request, world.status(action_id)) == (second.request, Status.PUBLISHED)


def test_p2_the_key_window_is_frozen_too():
    world, action_id = after_trying("idempotency_key", "lost")
    reconfigure(world, key_window_s=100 * WINDOW_S)

    world.wait(WINDOW_S)
    world.carry_on()

    assert (world.status(action_id), world.sends(action_id)) == (Status.OUTCOME_UNKNOWN, 1)


def test_p2_text_that_differs_from_the_approved_text_is_never_sent():
    world, action_id = after_trying("none")
    world.texts[action_id] = world.texts[action_id].model_copy(update={"content": "Redrafted."})

    world.carry_on()

    assert (world.status(action_id), world.sent) == (Status.PARKED, [])


@pytest.mark.parametrize(
    ("verdict", "status"), [(Verdict.WITHDRAWN, "cancelled"), (Verdict.FORBIDDEN, "parked")]
)
@pytest.mark.parametrize("earlier", [[], ["unreachable"]], ids=["first", "second"])
def test_p3_every_attempt_needs_a_permit(earlier, verdict, status):
    world, action_id = after_trying("none", *earlier)
    world.verdicts[action_id] = verdict

    world.carry_on()

    assert (world.status(action_id), world.sends(action_id)) == (status, len(earlier))


def test_p3_no_answer_means_wait_and_costs_no_attempt():
    world, action_id = after_trying("none", *["approval down"] * 2 * MAX_ATTEMPTS)
    assert (world.status(action_id), world.actions[action_id].attempts) == (Status.PENDING, ())

    world.carry_on()

    assert world.status(action_id) is Status.PUBLISHED


def test_p4_a_worker_that_wakes_without_its_lease_opens_no_attempt():
    world, action_id = after_trying("none")
    [sleeper] = world.work(until="commit")
    world.wait(LEASE_S)
    world.work(until="permit")

    world.run(sleeper)

    assert (world.sent, world.actions[action_id].attempts) == ([], ())


def test_p4_a_worker_that_wakes_past_its_send_by_time_sends_nothing():
    world, action_id = after_trying("none")
    [sleeper] = world.work(until="send")
    world.wait(LEASE_S)
    world.work()

    world.run(sleeper)

    assert (world.status(action_id), world.sent) == (Status.OUTCOME_UNKNOWN, [])


def test_p4_a_late_worker_changes_no_state_but_its_receipt_finds_the_entry():
    world, action_id = after_trying("none")
    [sleeper] = world.work(until="reply")
    world.wait(LEASE_S)
    world.work()

    world.run(sleeper)
    assert world.status(action_id) is Status.OUTCOME_UNKNOWN
    world.reconcile()

    assert (world.status(action_id), world.repository.indexed) == (Status.PUBLISHED, set())


def test_p4_a_reply_recorded_twice_is_not_taken_for_a_late_one():
    world, action_id = after_trying("none")
    world.work(until="read")
    action, receipt = world.actions[action_id], Receipt(kind="saved", entry_id="entry-1")

    world.commit(lambda it: close(it, Lease(action_id, action.lease), action.attempts[0], receipt))

    assert world.actions[action_id].timeline == ()


@pytest.mark.parametrize(
    ("fate", "outcome"),
    [
        *[(fate, Outcome.REFUSED) for fate in ("unreachable", "401", "429")],
        *[(fate, Outcome.UNCERTAIN) for fate in ("lost", "reply dropped", "500 unsaved")],
    ],
)
def test_p5_an_attempt_is_refused_only_if_nothing_can_have_been_saved(fate, outcome):
    world, action_id = after_trying("none", fate)

    assert [each.outcome for each in world.actions[action_id].attempts] == [outcome]


def test_p11_delays_grow_and_the_budget_ends_in_a_case():
    world, action_id = after_trying("none")
    for _ in range(200):
        world.work("unreachable")
        world.wait(0.1)

    times = [each.started_at for each in world.actions[action_id].attempts]
    gaps = [(times[n + 1] - times[n]).total_seconds() for n in range(MAX_ATTEMPTS - 1)]
    assert all(2**n <= gap <= 1.25 * 2**n + 0.1 for n, gap in enumerate(gaps))
    assert (world.status(action_id), len(times)) == (Status.PARKED, MAX_ATTEMPTS)


def test_p11_elapsed_time_spends_the_budget_too():
    world, action_id = after_trying("none", "unreachable", "unreachable", deadline_s=10)

    assert world.status(action_id) is Status.PARKED


def test_p11_one_lost_reply_is_replayed_before_the_first_delay_has_passed():
    world, action_id = after_trying("idempotency_key")
    world.work("reply dropped")
    world.wait(0.9 * world.settings.backoff_s)
    world.work()

    assert (world.status(action_id), world.sends(action_id)) == (Status.PUBLISHED, 2)
