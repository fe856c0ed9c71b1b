"""An action as others see it."""

from handoff_publisher.rules.action import Action
from handoff_publisher.rules.decision import condition_of
from handoff_publisher.rules.manual import allowed_steps
from handoff_publisher.rules.removal import removal_of
from handoff_shared.contracts.publisher import ActionView, Publication
from handoff_shared.destinations.entries import Stored


def publication(action: Action) -> Publication:
    stored, is_publication = _entry(action), action.operation == "publish"
    is_out = is_publication and action.entries and not action.withdrawn
    return Publication(
        action_id=action.id,
        operation=action.operation,
        revision_id=action.approval.revision_id,
        destination=action.approval.destination,
        status=action.status,
        attempts=len(action.attempts),
        destination_id=action.target or action.entry_id or (stored and stored.id),
        destination_url=stored and stored.url,
        owner=action.owner,
        reason=action.reason,
        case_opened_at=action.case_opened_at,
        may_have_been_saved=is_publication and action.may_have_been_saved,
        updated_at=action.updated_at,
        condition=condition_of(action) if is_out else None,
        condition_seen_at=max(each.seen_at for each in action.entries) if is_out else None,
        # Release 0.1.0 kept no `removal`, and a withdrawal that it saw through is not settled anew.
        removal=action.removal or (removal_of(action, ()) if is_publication else None),
        unexplained=action.unexplained,
    )


def view(action: Action) -> ActionView:
    approval, lineage, stored = action.approval, action.approval.lineage, _entry(action)
    return ActionView(
        **dict(publication(action)),
        workspace_id=approval.workspace_id,
        session_id=approval.subject_id,
        source_event_id=action.source_event_id,
        study_ref=lineage.study_ref,
        session_ref=lineage.session_ref,
        transcript_revision=lineage.transcript_revision,
        approved_revision=lineage.approved_revision,
        payload_ref=approval.payload_digest,
        approval_ref=lineage.approval_ref,
        approved_at=approval.approved_at,
        withdrawn=action.withdrawn,
        destination_address=approval.destination_address,
        destination_collection=approval.destination_collection,
        destination_revision=stored and stored.revision,
        protection=action.terms and action.terms.protection,
        fingerprint=action.fingerprint,
        next_at=None if action.lease else action.due_at,
        attempt_log=list(action.attempts),
        entries=list(action.entries),
        timeline=list(action.timeline),
        steps=allowed_steps(action),
    )


def _entry(action: Action) -> Stored | None:
    """The confirmed entry, or else the first that was seen."""
    sighting = action.sighting(action.entry_id) or next(iter(action.entries), None)
    return sighting.stored if sighting else None
