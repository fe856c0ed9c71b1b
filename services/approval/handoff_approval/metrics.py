"""Research quality, as Prometheus sees it. Labels are bounded by the models and prompts in use."""

from prometheus_client import Gauge

from handoff_approval.notifications import outbox, tracking
from handoff_approval.publishing import second_reviews
from handoff_approval.review import quality
from handoff_shared.database import Database

CLAIMS = Gauge(
    "handoff_review_claims",
    "Drafted claims, by what reviewers made of them",
    ["model", "prompt_version", "outcome"],
)
CORRECTIONS = Gauge("handoff_transcript_corrections", "Corrections that people made to transcripts")
WAITING = Gauge("handoff_second_reviews_waiting", "Published summaries queued for a second review")
VERDICTS = Gauge("handoff_second_reviews", "Second reviews, by verdict", ["verdict"])
VOIDED = Gauge("handoff_drafts_voided", "Voided drafts that no other draft has followed yet")
FAILING = Gauge("handoff_notes_failing", "Notifications that failed, or are past three attempts")


async def measure(db: Database) -> None:
    totals = await db.fetch(
        "select model, prompt_version, measure, sum(total)::bigint from quality group by 1, 2, 3"
    )
    WAITING.set(await second_reviews.count_waiting(db))
    VOIDED.set(await tracking.count_voided(db))
    FAILING.set(await outbox.count_failing(db))
    CORRECTIONS.set(0)
    for verdict in quality.VERDICTS:
        VERDICTS.labels(verdict).set(0)
    for model, prompt_version, measure, total in totals:
        if measure in quality.OUTCOMES:
            CLAIMS.labels(model, prompt_version, measure).set(total)
        elif measure in quality.VERDICTS:
            VERDICTS.labels(measure).inc(total)
        elif measure == quality.CORRECTIONS:
            CORRECTIONS.inc(total)
