"""A transcript revision, and the decisions about one."""

import re
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any, Literal

from handoff_ingest.reading import Reading
from handoff_ingest.redaction import Kind, Policy, Redacted
from handoff_shared.contracts.approval import StudyBrief
from handoff_shared.contracts.ingest import ErasureReason
from handoff_shared.values import Value


class Session(Value):
    id: str
    workspace_id: str
    study_ref: str
    session_ref: str
    participant_ref: str
    labels_version: int
    deleted_at: datetime | None
    current_revision: int
    """Zero inside the transaction that stores the first."""
    erased: bool
    erasure_reason: ErasureReason | None

    def event_fields(self, revision: int) -> dict[str, Any]:
        refs = self.model_dump(
            include={
                "workspace_id",
                "study_ref",
                "session_ref",
                "participant_ref",
                "labels_version",
            }
        )
        return {**refs, "session_id": self.id, "transcript_revision": revision}


class Content(Value):
    """What a revision is made from. Only an erasure changes any of its text."""

    consent_ref: str
    file_digest: str
    file_arrived_at: datetime
    reading: Reading
    own_policy: Policy
    raw_erased: bool = False


class Revision(Content):
    number: int
    received_at: datetime
    state: Literal["redacting", "held", "prepared"]
    reason: str | None
    applied_policy: Policy | None
    redacted: Redacted | None
    digest: str | None

    @property
    def has_older_redaction(self) -> bool:
        """By release 0.1.0, which missed more names, and recorded no language."""
        return self.redacted is not None and "language" not in self.redacted.model_fields_set


def policy_for(study: StudyBrief, own: Policy) -> Policy:
    """What a researcher undid, or removed everywhere, stands over the study's remove-list."""
    settled = {term.casefold() for term in (*own.keep, *own.erased)}
    remove = [term for term in study.remove if term.casefold() not in settled]
    lists = {"remove": sorted({*remove, *own.remove}), "keep": sorted({*study.keep, *own.keep})}
    return own.model_copy(update={**lists, "language": study.language})


def reason_to_hold(study: StudyBrief, redacted: Redacted) -> str | None:
    if study.check_redactions and not redacted.hold:
        return "This study has a person check the redactions before any model sees the text."
    return redacted.hold


def leaks(reading: Reading, redacted: Redacted, texts: Sequence[str]) -> list[int]:
    """The indexes of the texts that hold something that was removed.

    Words that the model was shown anyway do not count: "May" may be a person and a month.
    """
    shown = "\n".join(f"{each.speaker}\n{each.text}" for each in redacted.passages)
    patterns = map(_pattern, {term for term in _removed(reading, redacted) if len(term) > 1})
    found = [pattern for pattern in patterns if any(map(pattern.search, texts))]
    hidden = [pattern for pattern in found if not pattern.search(shown)]
    return [index for index, text in enumerate(texts) if any(p.search(text) for p in hidden)]


def _removed(reading: Reading, redacted: Redacted) -> Iterator[str]:
    raw = {passage.id: passage for passage in reading.passages}
    for passage in redacted.passages:
        if (speaker := raw[passage.id].speaker) and speaker != passage.speaker:
            yield speaker
    for redaction in redacted.redactions:
        term = raw[redaction.passage_id].text[redaction.start : redaction.end].strip()
        yield term
        if redaction.kind == Kind.PERSON:
            yield from (word for word in term.split() if word.istitle() and len(word) > 2)


def _pattern(term: str) -> re.Pattern[str]:
    """A lone word must match in case too, so that "will" does not give "Will" away."""
    words = r"\s+".join(map(re.escape, term.split()))
    return re.compile(rf"(?<!\w){words}(?!\w)", re.NOFLAG if term.isalpha() else re.IGNORECASE)
