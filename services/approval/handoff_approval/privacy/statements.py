"""What a receipt may say, given what was seen. Nothing here does I/O.

A step counts as done only when the service that took it has said so, or the entry was read back.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from enum import StrEnum
from typing import Literal

from handoff_approval.privacy.reports import Download
from handoff_approval.subjects import removals
from handoff_approval.subjects.session import Session
from handoff_shared.contracts.publisher import Publication, Removal, Status
from handoff_shared.contracts.reconciler import Unexplained
from handoff_shared.settings import ServiceName
from handoff_shared.values import Value

HOLDINGS = {
    ServiceName.INGEST: "the transcript",
    ServiceName.DRAFTER: "drafts",
    ServiceName.APPROVAL: "summaries, comments and search records",
    ServiceName.PUBLISHER: "copies waiting to be sent",
}
BEYOND_REACH = (
    "Backups, exported files and the original recordings are not changed.",
    "The database's write-ahead log, its archive and freed disk blocks hold erased words until"
    " they are overwritten or expire. No search in the database finds them there.",
    "Handoff keeps the references, the history of decisions, and names on a study's lists.",
)
SPARED = "The raw transcript keeps the words, and so does the list of what was removed."
UNATTENDED = "Handoff does this by itself. If it takes over a few minutes, tell an operator."


class Item(Value):
    """One line of a receipt."""

    state: Literal["done", "pending", "may_remain"]
    text: str
    reason: str | None = None
    next_step: str | None = None
    case_id: str | None = None
    """The action that waits for an operator, if one does."""
    doubtful: bool = False
    """Words may still be readable in a destination, and nobody has seen them go."""

    @property
    def sentence(self) -> str:
        return " ".join(filter(None, (self.text, self.reason, self.next_step)))


class Outcome(StrEnum):
    UNDER_WAY = "under_way"
    NEEDS_PERSON = "needs_person"
    UNCONFIRMED = "unconfirmed"
    """Nothing is pending, but an entry was not seen to go."""
    COMPLETE = "complete"
    NOTHING_FOUND = "nothing_found"
    """No session has the pseudonym."""


def outcome(items: Sequence[Item], *, found_any: bool) -> Outcome:
    if pending := [each for each in items if each.state == "pending"]:
        return Outcome.NEEDS_PERSON if any(each.case_id for each in pending) else Outcome.UNDER_WAY
    if any(each.doubtful for each in items):
        return Outcome.UNCONFIRMED
    return Outcome.COMPLETE if found_any else Outcome.NOTHING_FOUND


def opening(study: str | None, subject: str | None = "the report") -> str:
    """How a line says what it is about."""
    return f"{study}, {subject}:"


def of_session(
    session: Session, entries: Sequence[Publication], removal: removals.Removal | None = None
) -> Iterator[Item]:
    """With a removal, only its words were to go."""
    where = opening(session.study_ref, session.session_ref)
    confirmed, holdings, what = session.erased_by, HOLDINGS, ""
    if removal:
        confirmed, what = removal.erased_by, "the words from "
        holdings = HOLDINGS | {ServiceName.INGEST: "each redacted transcript revision"}
    if erased := [held for service, held in holdings.items() if service in confirmed]:
        yield Item(state="done", text=f"{where} erased {what}{'; '.join(erased)}.")
    if left := [held for service, held in holdings.items() if service not in confirmed]:
        reason = "The part of Handoff that keeps them has not confirmed it yet."
        text = f"{where} still to erase {what}{'; '.join(left)}."
        yield Item(state="pending", text=text, reason=reason, next_step=UNATTENDED)
    for each in entries:
        yield _of_entry(where, each)


def of_report(
    study_ref: str, entries: Sequence[Publication], downloads: Sequence[Download]
) -> Iterator[Item]:
    where = opening(study_ref)
    yield Item(state="done", text=f"{where} erased those words from each revision and draft.")
    for entry in entries:
        yield _of_entry(where, entry)
    for each in downloads:
        yield Item(
            state="may_remain",
            text=f"{where} {each.by} downloaded revision {each.number} as {each.format}"
            f" on {each.at:%Y-%m-%d}.",
            next_step="Ask them to delete the file, and any copies of it.",
        )


def of_raw_text(session: Session) -> Iterator[Item]:
    where, through = opening(session.study_ref, session.session_ref), session.raw_erased_through
    yield Item(state="done", text=f"{where} erased the raw transcript, up to revision {through}.")
    yield Item(state="may_remain", text="The redacted transcript, summaries and entries are kept.")
    if session.transcript_revision > through:
        text = "Whatever was added to the transcript since then. It expires after a new warning."
        yield Item(state="may_remain", text=text)


def of_destinations(entries: Iterable[Publication], leaves: Mapping[str, str]) -> Iterator[Item]:
    """`leaves` says, by destination, what a retraction cannot reach there."""
    unknown = "It is no longer configured, so look there yourself."
    reached = [each for each in entries if each.attempts or each.status is not Status.CANCELLED]
    for name in dict.fromkeys(each.destination for each in reached):
        yield Item(state="may_remain", text=f"In {name}: {leaves.get(name, unknown)}")


def of_strays(found: Unexplained, known: Collection[str]) -> Iterator[Item]:
    """Entries that a restore made Handoff forget, and which bear the pseudonym (P20)."""
    if found.searching:
        yield Item(
            state="pending",
            text="Still to search the destinations for forgotten entries.",
            reason="Handoff was restored from a backup, and has not listed them since.",
            next_step=UNATTENDED,
        )
    for each in found.entries:
        if each.action_id not in known:
            yield Item(
                state="may_remain",
                text=f"In {each.destination}: entry {each.entry_id} has this pseudonym.",
                reason="Handoff has no record of it, and it may be another team's participant.",
                next_step="Read it, and remove it if it is this participant's.",
                case_id=each.action_id if each.marked else None,
                doubtful=True,
            )
    for place in found.unlisted:
        text = f"In {place.destination}: entries that a restore made Handoff forget."
        step = "Search there for the pseudonym."
        yield Item(
            state="may_remain", text=text, reason=place.reason, next_step=step, doubtful=True
        )


def of_stray_reports(
    found: Unexplained, known: Collection[str], study_refs: Collection[str]
) -> Iterator[Item]:
    """A report bears no pseudonym, so its study is the only sign that it may quote someone."""
    for each in found.entries:
        if each.action_id not in known and each.study_ref in study_refs:
            yield Item(
                state="may_remain",
                text=f"In {each.destination}: entry {each.entry_id} is a report of their study.",
                reason="Handoff has no record of its approval.",
                next_step="Read it, and remove it if it quotes this participant.",
                case_id=each.action_id if each.marked else None,
                doubtful=True,
            )


def unanswered(service: ServiceName, about: str) -> Item:
    return Item(
        state="pending",
        text=f"Still to check {about}.",
        reason=f"The {service} service is not answering.",
        next_step="Open this receipt again later. If that goes on, tell an operator.",
    )


def _of_entry(where: str, entry: Publication) -> Item:
    removal = entry.removal or _presumed(entry)
    named = f"entry {entry.destination_id}" if entry.destination_id else "the entry"
    named += f" in {entry.destination}"
    match removal.state:
        case "emptied":
            return Item(state="done", text=f"{where} retracted {named}, and read it back empty.")
        case "trashed":
            return Item(state="done", text=f"{where} retracted {named} by moving it to the trash.")
        case "nothing_saved":
            text = f"{where} cancelled the entry for {entry.destination}."
            return Item(state="done", text=text, reason=removal.reason)
        case "closed":
            text = f"{where} Handoff did not see {named} emptied."
            return Item(state="may_remain", text=text, reason=removal.reason, doubtful=True)
    if entry.destination_id:
        text = f"{where} retracting {named}."
    elif entry.may_have_been_saved:
        text = f"{where} an entry may have been saved in {entry.destination}."
    else:
        text = f"{where} stopping the entry for {entry.destination}."
    return Item(
        state="pending",
        text=text,
        reason=removal.reason,
        next_step=removal.next_step or UNATTENDED,
        case_id=removal.case_id,
    )


def _presumed(entry: Publication) -> Removal:
    """While the publisher has said nothing of the withdrawal."""
    if entry.status is Status.CANCELLED and not entry.may_have_been_saved:
        return Removal(state="nothing_saved", reason="Nothing was saved there.")
    return Removal(state="pending", reason="The publisher has not confirmed it yet.")
