"""What a newer approval, a withdrawal or an erasure does to an earlier write."""

import json

from handoff_shared.contracts.publisher import Status
from tests.publisher.stories import after_trying
from tests.publisher.world import MAX_ATTEMPTS, World


def test_p12_a_replacement_waits_then_names_and_marks_its_predecessor():
    world, old = after_trying("none", "reply dropped")
    new = world.approve()
    world.carry_on()
    assert world.sends(new) == 0

    world.repository.catch_up()
    world.carry_on()

    assert (world.status(old), world.status(new)) == (Status.SUPERSEDED, Status.PUBLISHED)
    assert json.loads(world.sent[-1].request)["supersedes"] == "entry-1"
    assert world.repository.entries["entry-1"].superseded_by == "entry-2"


def test_p12_an_older_approval_that_arrives_after_a_newer_was_sent_is_cancelled():
    world = World("none")
    old, _ = world.approve(announce=False), world.approve()
    world.carry_on()

    world.sweep()
    world.carry_on()

    assert (world.status(old), world.sends(old)) == (Status.CANCELLED, 0)


def test_p12_a_waiting_mark_names_only_a_replacement_that_stands():
    world, old = after_trying("none", "ok")
    withdrawn = world.approve()
    world.work()
    world.withdraw(withdrawn)
    world.carry_on()
    assert (world.status(old), world.status(withdrawn)) == (Status.PUBLISHED, Status.RETRACTED)

    world.approve()
    world.carry_on()
    assert world.repository.entries["entry-1"].superseded_by == "entry-3"


def test_a_mismatch_that_was_marked_and_then_removed_can_be_declared_absent():
    world, old = after_trying("none", "altered")
    world.approve()
    world.carry_on()
    del world.repository.entries["entry-1"]
    world.reconcile(audit=True)

    world.operate(old, "absent")

    assert world.status(old) is Status.CANCELLED


def test_p13_a_retraction_needs_no_permit_and_outlasts_its_budget():
    world, action_id = after_trying("none", "ok")
    world.withdraw(action_id)
    for _ in range(2 * MAX_ATTEMPTS):
        world.work("lost")
        world.wait(3600)
    [retraction] = [each for each in world.actions.values() if each.operation == "retract"]
    assert retraction.case_opened_at

    world.work("approval down")

    assert world.status(action_id) is Status.RETRACTED


def test_p16_every_entry_is_retracted_once_however_late_or_altered():
    world, action_id = after_trying("none", "delayed")
    world.operate(action_id, "absent")
    world.work("altered")
    world.withdraw(action_id)
    world.carry_on()

    world.repository.catch_up()
    world.carry_on()

    entries = world.repository.bearing(action_id)
    assert [(each.retracted, each.revision) for each in entries] == [(True, "2")] * 2


def test_s3_erasure_drops_the_request_and_retracts_by_id():
    world, action_id = after_trying("idempotency_key", "reply dropped")

    world.commit(lambda ledger: setattr(ledger, "erased", True))
    assert world.requests == {}
    world.repository.catch_up()
    world.carry_on()

    assert (world.status(action_id), world.sends(action_id)) == (Status.RETRACTED, 1)
