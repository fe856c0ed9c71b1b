"""What a worker records, from opening an attempt to letting its lease go. All is fenced (P4)."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from handoff_publisher.rules.action import Action, Terms
from handoff_publisher.rules.decision import repeatable_until
from handoff_publisher.rules.ledger import Ledger
from handoff_shared.clock import after
from handoff_shared.contracts.approval import Permit, Verdict
from handoff_shared.contracts.publisher import Attempt, Outcome, Sighting
from handoff_shared.destinations.base import Destination, DestinationSettings
from handoff_shared.destinations.entries import Entry, Operation, Receipt
from handoff_shared.destinations.faults import DestinationError, Fault, TooLarge
from handoff_shared.destinations.origin import OriginMark
from handoff_shared.destinations.survey import Survey
from handoff_shared.values import digest, new_id

WRONG_HINT = "The reply named an entry that is not this action's."
REQUEST_DROPPED = (
    "Its text was deleted when it was first settled. Cancel it, and approve a new revision."
)


@dataclass(frozen=True)
class Lease:
    action_id: str
    id: str | None

    def held(self, ledger: Ledger) -> Action | None:
        action = ledger.actions[self.action_id]
        return action if action.lease == self.id else None


@dataclass(frozen=True)
class Opened:
    attempt: Attempt
    request: bytes


def lease_s(settings: DestinationSettings) -> float:
    return settings.lease_s or 3 * settings.timeout_s


def open_write(
    ledger: Ledger, lease: Lease, permit: Permit, destination: Destination[Any], kept: bytes | None
) -> Opened | None:
    """P3. The caller sends only if this returns an attempt, and only after it has committed.

    `kept` is the request that an earlier attempt froze, if it is still stored.
    """
    action = ledger.actions[lease.action_id]
    if permit.verdict is Verdict.WITHDRAWN:
        ledger.withdraw(action)
        return None
    if not _may_send(ledger, lease):
        return None
    if permit.verdict is not Verdict.GRANTED:
        action.obstacle = permit.reason or "The approval no longer permits this."
        return None
    if action.request_digest is None and not _freeze(ledger, action, permit.entry, destination):
        return None
    if (request := ledger.requests.get(action.id, kept)) is None:  # P2: no other bytes will do.
        action.obstacle = REQUEST_DROPPED
        return None
    return Opened(_open(ledger, action, destination.settings), request)


def open_amendment(
    ledger: Ledger, lease: Lease, settings: DestinationSettings
) -> tuple[Attempt, Action] | None:
    """P13: it needs no permit. With the attempt comes the publication, as it now stands."""
    if not _may_send(ledger, lease):
        return None
    action = ledger.actions[lease.action_id]
    return _open(ledger, action, settings), ledger.parent(action).model_copy()


def close_amendment(
    ledger: Ledger,
    lease: Lease,
    attempt: Attempt,
    reads: Sequence[Sighting],
    failure: DestinationError | None,
) -> None:
    """Reads are dated, so they count even if the lease has run out, as the reconciler's do."""
    action = ledger.actions[lease.action_id]
    parent = ledger.parent(action)
    close(ledger, lease, attempt, failure)
    for read in reads:
        parent.see(read)
    if action.operation == "retract" and failure is None:
        parent.owes_search = False
    release(ledger, lease)


def close(
    ledger: Ledger, lease: Lease, attempt: Attempt, reply: Receipt | DestinationError | None
) -> None:
    """None is the reply to an amendment that has been read back."""
    action, now = ledger.actions[lease.action_id], ledger.now
    ending: dict[str, Any] = {"outcome": Outcome.ACKNOWLEDGED, "receipt": reply}
    if isinstance(reply, DestinationError):
        honour_retry_after(ledger, action, reply)
        ending = {
            "outcome": Outcome.REFUSED if reply.fault.refused else Outcome.UNCERTAIN,  # P5
            "fault": reply.fault,
            "detail": reply.detail,
            "retry_after": after(now, reply.retry_after_s) if reply.retry_after_s else None,
            "receipt": Receipt(kind="saved", entry_id=reply.entry_id) if reply.entry_id else None,
        }
    if action.open_attempt and action.open_attempt.id == attempt.id:
        action.amend_attempt(attempt.id, ended_at=now, **ending)
        if settings := ledger.settings(action):
            action.due_at = after(now, lease_s(settings))  # Renewed, for the read-back.
    elif action.writer == lease.id and action.lease == lease.id:
        return  # The first recording did commit, though its worker was not told so.
    else:
        action.note(now, "late reply", note=f"{attempt.id}: {ending.get('detail', 'a receipt.')}")
        if ending["receipt"]:
            action.amend_attempt(attempt.id, receipt=ending["receipt"])


def abandon(ledger: Ledger, lease: Lease) -> None:
    """The worker never learnt whether its attempt was recorded, and so it sent nothing."""
    if (action := lease.held(ledger)) and (attempt := action.open_attempt):
        unsent = DestinationError(Fault.TOO_LATE, "The database failed; nothing was sent.")
        close(ledger, lease, attempt, unsent)
    release(ledger, lease)


def read_back(ledger: Ledger, lease: Lease, job: Operation | None, seen: Survey | None) -> None:
    if not (action := lease.held(ledger)):
        return
    receipt = action.unread_receipt
    for read in seen.entries if seen else []:
        action.see(read)
    if receipt is None:
        return
    last, hint = action.attempts[-1], receipt.entry_id or (job.entry_id if job else None)
    if job and job.status == "failed":
        action.amend_attempt(last.id, outcome=Outcome.FAILED, detail="Its job failed.")
    elif seen and hint in seen.foreign:  # P17
        action.amend_attempt(last.id, outcome=Outcome.UNCERTAIN, detail=WRONG_HINT, receipt=None)
    elif hint:
        # If no other attempt can have saved it, an entry that was found is this one's.
        alone = all(each.outcome is Outcome.REFUSED for each in action.attempts[:-1])
        if alone and action.entries and not action.sighting(hint):
            hint = action.entries[0].entry_id
        action.amend_attempt(last.id, receipt=receipt.model_copy(update={"entry_id": hint}))


def honour_retry_after(ledger: Ledger, action: Action, error: DestinationError) -> None:
    """P11: `Retry-After` holds for the whole destination."""
    if error.retry_after_s:
        ledger.throttles[action.queue] = after(ledger.now, error.retry_after_s)


def release(ledger: Ledger, lease: Lease) -> None:
    if action := lease.held(ledger):
        action.lease = action.due_at = action.not_before = None
        if action.unread_receipt:  # The longer a job has run, the less often it is asked about.
            waited = (ledger.now - action.attempts[-1].started_at).total_seconds()
            action.not_before = after(ledger.now, min(max(waited / 3, 0.1), 10))


def _may_send(ledger: Ledger, lease: Lease) -> bool:
    action = lease.held(ledger)
    if action is None or ledger.conditions.forbid_writing(action):
        return False
    send_at = ledger.next(action).send_at
    return send_at is not None and send_at <= ledger.now


def _freeze(
    ledger: Ledger, action: Action, entry: Entry | None, destination: Destination[Any]
) -> bool:
    """P2."""
    if entry is None or digest(entry) != action.approval.payload_digest:
        action.obstacle = "The text that approval holds is not the text that was approved."
        return False
    approval = action.approval
    origin = OriginMark(
        action_id=action.id,
        installation_id=ledger.conditions.installation_id,
        workspace_id=approval.workspace_id,
        session_ids=approval.source_ids,
    )
    supersedes = ledger.entry_replaced_by(action)
    for mark in (origin, None):  # What was approved goes out, even if that leaves no room for one.
        sent = entry.model_copy(update={"supersedes": supersedes, "origin": mark})
        try:
            request = ledger.requests[action.id] = destination.render(sent)
        except TooLarge as error:
            refusal = str(error)
        else:
            action.request_digest = f"sha256:{hashlib.sha256(request).hexdigest()}"
            action.fingerprint = destination.fingerprint(sent)
            action.terms = action.terms or Terms.of(destination.settings)
            return True
    action.obstacle = refusal
    return False


def _open(ledger: Ledger, action: Action, settings: DestinationSettings) -> Attempt:
    # Well inside the lease, so that nothing leaves once another worker may have taken over.
    send_by = after(ledger.now, min(settings.timeout_s, lease_s(settings) / 2))
    if action.operation == "publish" and action.may_have_been_saved:
        send_by = min(send_by, repeatable_until(action))
    attempt = Attempt(id=new_id("att"), started_at=ledger.now, send_by=send_by)
    action.attempts += (attempt,)
    action.writer, action.due_at = action.lease, after(ledger.now, lease_s(settings))
    return attempt
