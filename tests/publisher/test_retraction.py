"""Whose entry it is, and when its words may be said to be gone, each in its shortest story."""

import pytest

from handoff_publisher.rules import manual, reports
from handoff_publisher.rules.action import Action
from handoff_publisher.views import view
from handoff_shared.contracts.publisher import Resolution, Sighting, Status
from handoff_shared.contracts.reconciler import ReconciliationUnexplained
from handoff_shared.destinations.entries import Labels
from handoff_shared.destinations.faults import TooLarge
from handoff_shared.destinations.origin import OriginMark
from handoff_shared.problems import Problem
from tests.publisher.hostile import STRANGERS, STYLES
from tests.publisher.reconciler import INSTALLATION
from tests.publisher.world import IDS, World


def published(style="empties"):
    world = World("none", style, escalate_after_s=60)
    action_id = world.approve()
    world.work()
    world.repository.catch_up()
    return world, action_id


def withdrawn_while_missing(style="empties"):
    world, action_id = published(style)
    world.repository.hide("entry-1")
    world.withdraw(action_id)
    world.carry_on()
    [case] = world.cases()
    return world, action_id, case


def alter(world, **changes):
    entries = world.repository.entries
    entries["entry-1"] = entries["entry-1"].model_copy(update=changes)


def read(world, entry_id):
    return Sighting(
        entry_id=entry_id, seen_at=world.time, stored=world.repository.entries[entry_id]
    )


def forgotten(installation_id=INSTALLATION):
    """A published entry, a publisher that has lost its action, and what the audit reports."""
    world, action_id = published()
    world.actions = {}
    report = ReconciliationUnexplained(
        **IDS,
        origin=OriginMark.parse(f"{action_id}/{installation_id}/default/ses_1", None),
        labels=Labels.among({}),
        destination="lab",
        destination_address=world.settings.address,
        destination_collection="onboarding",
        entry=read(world, "entry-1"),
    )
    world.commit(lambda ledger: reports.adopt(ledger, report))
    return world, action_id


def test_p17_a_wrong_hint_is_dropped_at_once_and_the_search_goes_on():
    world = World("none")
    action_id = world.approve()

    world.work("wrong id")

    action = world.actions[action_id]
    assert (action.status, action.entries, action.hints) == (Status.OUTCOME_UNKNOWN, (), [])
    world.withdraw(action_id)
    world.repository.catch_up()
    world.carry_on()
    assert [each.entry_id for each in world.repository.changes] == ["entry-1"]


def test_p17_a_confirmed_entry_that_loses_its_label_is_still_retracted():
    world, action_id = published()
    alter(world, action_id=None, fingerprint="edited")

    world.withdraw(action_id)
    world.carry_on()

    assert world.status(action_id) is Status.RETRACTED


def test_p17_one_that_comes_to_bear_another_actions_id_is_left_alone():
    world, action_id = published()
    alter(world, action_id=STRANGERS.action_id)

    world.withdraw(action_id)
    world.carry_on()

    assert world.repository.changes == []
    assert world.removal(action_id).case_id


def test_p17_an_entry_that_was_recorded_under_another_spelling_is_retracted():
    world, action_id = published()
    state = world.actions[action_id].model_dump_json()
    state = state.replace('"entry_id":"entry-1","seen_at"', '"entry_id":"ENTRY1","seen_at"')
    assert "ENTRY1" in state
    world.actions[action_id] = Action.model_validate_json(state)

    world.withdraw(action_id)
    world.carry_on()

    assert world.status(action_id) is Status.RETRACTED


@pytest.mark.parametrize("style", ["empties", "files", "trashes"])
def test_p18_not_found_proves_nothing_and_the_case_ends_when_the_entry_is_back(style):
    world, action_id, case = withdrawn_while_missing(style)
    removal = world.removal(action_id)
    assert (removal.state, removal.case_id, case.operation) == ("pending", case.id, "retract")
    assert "operators" in removal.next_step

    world.repository.reveal()
    world.reconcile(audit=True)
    world.work()

    assert (world.status(action_id), world.cases()) == (Status.RETRACTED, [])
    assert world.removal(action_id).state == ("trashed" if style == "trashes" else "emptied")


def test_p18_an_emptying_that_was_acknowledged_must_still_be_read():
    world, action_id = published()
    world.withdraw(action_id)
    [worker] = world.work(until="patch")

    world.run(world.run(worker, until="read"), "404")

    assert world.removal(action_id).state == "pending"


def test_p18_a_trashing_whose_reply_was_lost_is_a_case():
    world, action_id = published("trashes")
    world.withdraw(action_id)

    world.work("reply dropped")
    world.carry_on()

    assert world.repository.trash and world.removal(action_id).case_id


def test_p18_a_retraction_is_not_done_until_copies_have_been_searched_for():
    world, action_id = published()
    world.repository.copy("entry-1")
    world.withdraw(action_id)
    [worker] = world.work(until="search")

    world.run(world.run(worker, "lost", until="read"))

    assert world.repository.entries["entry-1"].retracted
    assert world.removal(action_id).state == "pending"
    world.carry_on()
    assert all(each.retracted for each in world.repository.bearing(action_id))


@pytest.mark.parametrize("style", STYLES)
def test_p18_a_copy_that_the_search_names_is_not_gone_because_one_read_misses_it(style):
    world, action_id = published(style)
    world.repository.copy("entry-1")
    world.withdraw(action_id)
    [worker] = world.work(until="read")
    world.run(worker, until="read")

    world.run(world.run(worker, "404", until="patch"))

    assert world.removal(action_id).state == "pending"
    world.carry_on()
    assert world.status(action_id) is Status.RETRACTED
    assert all(each.retracted for each in world.repository.bearing(action_id))


def test_p18_a_new_copy_accounts_for_a_missing_entry_only_where_ids_are_paths():
    outcomes = {}
    for style in ("files", "empties"):
        world, action_id = published(style)
        world.repository.rename("entry-1")
        world.withdraw(action_id)
        world.carry_on()
        assert world.repository.entries["entry-2"].retracted
        outcomes[style] = world.removal(action_id).state

    assert outcomes == {"files": "emptied", "empties": "pending"}


def test_p18_what_was_read_as_empty_stays_retracted_when_it_is_deleted():
    world, action_id = published()
    world.withdraw(action_id)
    world.carry_on()

    world.repository.hide("entry-1")
    world.reconcile(audit=True)

    assert (world.status(action_id), world.cases()) == (Status.RETRACTED, [])


@pytest.mark.parametrize("through", ["the retraction", "the publication"])
def test_p18_a_persons_word_closes_the_case_but_is_not_called_a_retraction(through):
    world, action_id, case = withdrawn_while_missing()

    world.operate(case.id if through == "the retraction" else action_id, "absent")

    removal = world.removal(action_id)
    assert (removal.state, removal.closed_by, world.cases()) == ("closed", "Sam", [])
    assert world.status(action_id) is Status.CANCELLED
    world.repository.reveal()
    world.reconcile(audit=True)
    world.carry_on()
    assert world.status(action_id) is Status.RETRACTED


def test_p18_closing_needs_a_note():
    world, _, case = withdrawn_while_missing()
    unexplained = Resolution(by="Sam", outcome="absent")

    with pytest.raises(Problem, match="note"):
        world.commit(lambda it: manual.declare_absent(it, it.actions[case.id], unexplained))


def test_p18_a_person_can_say_where_the_entry_went():
    world, action_id, case = withdrawn_while_missing()
    world.repository.reveal()
    world.repository.indexed.remove(moved := world.repository.rename("entry-1"))
    step, seen = Resolution(by="Sam", outcome="found"), read(world, moved)

    world.commit(lambda it: manual.declare_found(it, it.actions[case.id], step, seen))
    world.carry_on()

    assert (world.status(action_id), world.cases()) == (Status.RETRACTED, [])


def test_p18_words_that_stay_readable_are_not_absent_but_can_be_accepted():
    world, action_id = published()
    world.withdraw(action_id)
    [worker] = world.work(until="patch")
    world.run(worker, "404")

    with pytest.raises(Problem, match="not absent"):
        world.operate(action_id, "absent")
    world.operate(action_id, "dismiss")
    world.reconcile(audit=True)

    assert (world.status(action_id), world.cases()) == (Status.PUBLISHED, [])
    assert "still there" in world.removal(action_id).reason


def test_p18_a_mark_outlasts_a_spell_of_not_found():
    world, old = published()
    world.approve()
    world.work()

    world.work("404")
    assert view(world.actions[old]).condition == "gone"
    world.carry_on()

    assert (world.status(old), world.cases()) == (Status.SUPERSEDED, [])


def test_p18_a_retraction_that_an_earlier_version_took_on_trust_is_taken_up_again():
    world, action_id = published()
    action = world.actions[action_id]
    action.entries = (action.entries[0].model_copy(update={"stored": None}),)
    action.withdrawn, action.status = True, Status.RETRACTED

    world.sweep()
    world.carry_on()

    assert world.repository.entries["entry-1"].retracted


@pytest.mark.parametrize("room", [True, False])
def test_p20_an_entry_is_marked_if_there_is_room_and_is_sent_in_any_case(room):
    world = World("none")
    action_id, render, rendered = world.approve(), world.repository.render, []

    def render_within_a_limit(entry):
        if entry.origin and not room:
            raise TooLarge("By a line.")
        rendered.append(entry.origin and str(entry.origin))
        return render(entry)

    world.repository.render = render_within_a_limit
    world.work()

    assert rendered[-1] == (f"{action_id}/{INSTALLATION}/default/ses_1" if room else None)
    assert world.status(action_id) is Status.PUBLISHED


def test_an_entry_that_is_too_large_even_without_its_mark_is_parked_unsent():
    world = World("none")
    action_id = world.approve()

    def refuse(entry):
        raise TooLarge("With its mark." if entry.origin else "By a page.")

    world.repository.render = refuse
    world.work()

    assert (world.status(action_id), world.sends(action_id)) == (Status.PARKED, 0)
    assert world.actions[action_id].obstacle == "By a page."


def test_p20_an_unexplained_entry_holds_up_no_lane_and_goes_with_its_session():
    world, lost = forgotten()
    again = world.approve()
    world.carry_on()
    assert (world.status(lost), world.status(again)) == (Status.PARKED, Status.PUBLISHED)
    assert world.repository.changes == []

    world.commit(lambda ledger: setattr(ledger, "erased", True))
    world.carry_on()

    assert (world.status(lost), world.sends(lost)) == (Status.RETRACTED, 1)


def test_p20_it_is_explained_when_its_approval_comes_back():
    world, action_id = forgotten()

    world.sweep()
    world.carry_on()

    action = view(world.actions[action_id])
    assert (action.status, action.unexplained, world.cases()) == (Status.PUBLISHED, False, [])
    assert (world.sends(action_id), action.session_ref) == (1, "S1")


def test_p20_another_installations_entry_gets_no_action():
    world, _ = forgotten("ins_another")

    assert world.actions == {}
