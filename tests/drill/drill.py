"""Approves and withdraws while the repository fails, processes die and the database is restored."""

import subprocess
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

from handoff_publisher.rules.ledger import UNDER_WAY
from tests.drill import reports
from tests.drill.killer import SECOND, Killer
from tests.drill.patience import patiently
from tests.drill.tally import Account, Write, kept_the_promise, tally
from tests.drill.weather import TIMEOUT_S, Weather
from tests.drill.withdrawals import Withdrawals
from tests.recovery.rig import Replica, rigged
from tests.support.backups import back_up, restore
from tests.support.waiting import eventually

DESTINATION = {
    "timeout_s": TIMEOUT_S,
    "backoff_s": 0.25,
    "max_backoff_s": 10,  # Or a retraction that meets a run of faults is next tried after the end.
    "escalate_after_s": 10,
}
PEOPLE = 8
BETWEEN_APPROVALS_S = 1
APPROVALS_PER_REPORT = 8
BACKUP_AT, RESTORE_AT = 0.4, 0.6
"""As shares of the approvals."""
NO_SUCH_APPROVAL = "The approval service has no such approval."
"""Kafka may deliver the event of an approval that the restore has lost."""


@dataclass(frozen=True)
class Result:
    counts: dict[str, Counter]
    reports: Counter
    kills: Counter
    upsets: Counter
    requests: int
    faulty: int


def passed(counts, of_reports):
    return kept_the_promise(counts) and not any(of_reports[each] for each in reports.FAULTS)


def drill(directory, writes, seed, say=print):
    say("Starting Handoff on Kafka, with two publishers")
    with (
        rigged(directory, quick=DESTINATION) as rig,
        Replica(rig.stack, "publisher") as replica,
        ThreadPoolExecutor(PEOPLE) as threads,
    ):
        say(f"Uploading, drafting and correcting {len(writes)} interviews")
        revisions = dict(
            zip(writes, threads.map(partial(_prepare, rig.stack), writes), strict=True)
        )
        planned = [reports.Report(n) for n in range(len(writes) // APPROVALS_PER_REPORT)]
        say(f"Writing {len(planned)} reports, each on two more")
        written = threads.map(partial(reports.write, rig.stack), planned)
        written = dict(zip(planned, written, strict=True))
        rig.repository.choose_fault = weather = Weather(seed)
        with Withdrawals(rig, weather) as withdrawals:
            run = Run(rig, threads, revisions, written, weather, withdrawals)
            with Killer(rig.stack, replica, seed) as killer:
                run.storm(killer, say)
            say("Waiting for the last outcomes")
            with suppress(AssertionError):  # What is still wrong by then is the drill's finding.
                patiently(run.count, lambda both: both and passed(*both))
            both, upsets = patiently(run.count), withdrawals.upsets
        return Result(*both, +killer.kills, upsets, weather.requests, weather.faulty)


class Run:
    def __init__(self, rig, threads, revisions, written, weather, withdrawals):
        self._stack, self._repository, self._threads = rig.stack, rig.repository, threads
        self._revisions, self._weather, self._withdrawals = revisions, weather, withdrawals
        self._reporter = reports.Reporter(rig, weather, withdrawals, written)
        self._kept, self._lost, self._later = _thirds(list(revisions))
        self._reports = _thirds(list(written))

    def storm(self, killer, say):
        url, dump = self._stack.connection["database_url"], self._stack.directory / "backup"
        reporter, (kept, lost, later) = self._reporter, self._reports
        say("Approving and withdrawing, while requests fail and processes are killed")
        self._each(self._approve, self._kept, (reporter.approve, kept))
        with killer.resting():
            eventually(partial(back_up, url, dump), ignoring=subprocess.CalledProcessError)
        self._each(self._withdraw_later, self._kept, (reporter.withdraw_later, kept))
        self._each(self._approve, self._lost, (reporter.approve, lost))
        patiently(partial(self._entries_of, self._lost))

        say("Restoring a backup, and not declaring it")
        with killer.resting():
            patiently(self._actions)  # Postgres may have been the last victim.
            # These three watch for a restore. Without their memory, only the broker can tell.
            watchers = ("publisher", SECOND, "approval")
            restore(url, dump, meanwhile=lambda: [killer.kill(each) for each in watchers])
        self._each(self._withdraw_later, self._lost, (reporter.withdraw_later, lost))
        self._follow_the_runbook()

        say("Approving the rest, and what the restore left no trace of")
        known = patiently(self._actions).keys() | {
            it.session_ref for it in self._withdrawals.outcomes.copy() if isinstance(it, Write)
        }
        again = [each for each in self._lost if each.session_ref not in known]
        self._each(self._approve, again + self._later, (reporter.approve, later))
        self._each(self._withdraw_later, self._later, (reporter.withdraw_later, later))
        self._each(reporter.approve_remainder, [*kept, *lost, *later])

    def count(self):
        time.sleep(1)
        if not self._weather.calm:
            return None
        actions = self._actions()
        accounts = {
            write: self._account(write, actions.get(write.session_ref)) for write in self._revisions
        }
        return tally(accounts, self._repository), self._reporter.count(self._publications())

    def _follow_the_runbook(self):
        """The operator's steps. Their audit meets no faults, as if repeated until it met none."""
        patiently(partial(self._call, "GET", "installation"), lambda it: it["unconfirmed_restore"])
        register = list(self._withdrawals.outcomes)
        self._each(lambda write: patiently(partial(self._withdrawals.enter, write)), register)
        patiently(partial(self._call, "POST", "events/replay", json={}))
        patiently(self._confirm)
        patiently(lambda: self._weather.calm)
        with self._weather.fair():
            patiently(self._audit, lambda audit: not audit["unlisted"])
        found = {each["external_ref"] for each in self._entries_of(self._lost)}
        patiently(lambda: found <= {each["action_id"] for each in self._actions().values()})

    def _confirm(self):
        """Its answer may be lost, and a second is refused."""
        self._stack.client.post("/v1/installation/confirm-restore")
        return not self._call("GET", "installation")["unconfirmed_restore"]

    def _audit(self):
        read = partial(self._call, "GET", f"audits/{self._call('POST', 'audits')['id']}")
        return patiently(read, lambda audit: audit["finished_at"])

    def _approve(self, write):
        """As a person would: if there is no answer, they press the button again."""
        patiently(partial(self._stack.approve, self._revisions[write], write.protection))
        if write.withdrawal == "racing":
            patiently(partial(self._withdrawals.enter, write))
        time.sleep(BETWEEN_APPROVALS_S)

    def _withdraw_later(self, write):
        if write.withdrawal in ("hidden", "moved"):
            read = partial(self._stack.session, self._revisions[write]["session_id"])
            patiently(read, _is_at_rest)  # So that there is an entry to upset, if one can be.
            self._withdrawals.prepare(write)
            patiently(partial(self._withdrawals.enter, write))

    def _account(self, write, action):
        account = Account(confirmed=False)
        if write.withdrawal:
            receipt = self._withdrawals.read(write)
            return replace(account, receipt=receipt, false_receipt=write in self._withdrawals.false)
        if action is None:
            return account
        return Account(
            confirmed=action["status"] == "published",
            is_case=bool(action["case_opened_at"] and action["owner"]),
            server_errors=sum(each["fault"] == "server_error" for each in action["attempt_log"]),
            forgotten=action["unexplained"] or action["reason"] == NO_SUCH_APPROVAL,
        )

    def _actions(self):
        """The publications, by session."""
        return {each["session_ref"]: each for each in self._publications()}

    def _publications(self):
        actions, page = [], {"next": ""}
        while page["next"] is not None:
            paging = {"limit": 500} | ({"after": page["next"]} if page["next"] else {})
            actions += (page := self._call("GET", "actions", params=paging))["actions"]
        return [each for each in actions if each["operation"] == "publish"]

    def _entries_of(self, writes):
        entries = (entry for write in writes for entry in self._repository.of(write.session_ref))
        return [entry for entry in entries if entry["content"]]

    def _call(self, method, route, **options):
        return (
            self._stack.client.request(method, f"/v1/{route}", **options).raise_for_status().json()
        )

    def _each(self, step, writes, meanwhile=(None, ())):
        """`meanwhile` is a step and the reports to take it for, spread among the writes."""
        calls = [
            (place / len(some), partial(do, each))
            for do, some in ((step, writes), meanwhile)
            for place, each in enumerate(some)
        ]
        list(self._threads.map(lambda call: call[1](), sorted(calls, key=lambda call: call[0])))


def _thirds(items):
    """Before the backup, between that and the restore, and after it."""
    backup, restored = int(len(items) * BACKUP_AT), int(len(items) * RESTORE_AT)
    return items[:backup], items[backup:restored], items[restored:]


def _prepare(stack, write):
    session_id = stack.upload(
        session_ref=write.session_ref,
        participant_ref=write.participant_ref,
        study_ref=f"study-{write.number // 20}",
    )
    draft = stack.wait_for_draft(session_id)
    first, *others = draft["summary"]["claims"]
    return stack.edit(session_id, draft, claims=[first | {"text": write.correction}, *others])


def _is_at_rest(session):
    return all(each["status"] not in UNDER_WAY for each in session["publications"])
