"""Finds a count in a report's wording, where it would go stale when the evidence changes (R3)."""

from collections.abc import Iterator

from handoff_approval.subjects.roster import Roster
from handoff_approval.subjects.tallies import tally
from handoff_approval.subjects.words import Words
from handoff_shared.summary import NO_CLAIM, Flag
from handoff_shared.themes import may_state_a_count, speaks_of_several, states_a_count

CHECK = "count"


def check_counts(words: Words, roster: Roster) -> Iterator[Flag]:
    """These never block, since a number may be about something else."""
    support = {}
    for index, theme in enumerate(words.summary.claims):
        support[theme.id] = people = tally(theme, roster, words.cited).supporting
        is_a_quote = any(theme.text == each.quote for each in theme.evidence)
        if not is_a_quote and (fault := _fault(theme.text, len(people))):
            yield Flag(claim=index, check=CHECK, message=f"It {fault}", blocks=False)
    for index, takeaway in enumerate(words.summary.takeaways):
        behind = {each for key in takeaway.rests_on for each in support.get(key, ())}
        if fault := _fault(takeaway.text, len(behind)):
            message = f"Takeaway {index + 1} {fault}"
            yield Flag(claim=NO_CLAIM, takeaway=index, check=CHECK, message=message, blocks=False)


def _fault(text: str, supporters: int) -> str | None:
    if states_a_count(text):
        return "has a count in its wording. Handoff shows the count itself, so take it out."
    if supporters == 1 and speaks_of_several(text):
        return "speaks of several people, and rests on one."
    if may_state_a_count(text):
        return "may count people in its wording. If so, take that out: Handoff shows the count."
    return None
