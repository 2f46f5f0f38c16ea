"""Mistakes about what may be called, and when."""

from typing import Any

from freezeproof_contracts.config import Config
from freezeproof_mutants import Original, mutant
from freezeproof_packs.research.contracts.operations import OUT_OF_ORDER, RECEIPT_FOREIGN, IssueReceipt, ValidateAnswer
from freezeproof_packs.research.contracts.records import Profile, RunState, Step
from freezeproof_packs.research.contracts.world import Document
from freezeproof_packs.research.reference import catalogue, gathering, judging, material, rules
from freezeproof_packs.research.reference.gathering import Gathered
from freezeproof_packs.research.reference.journal import Entry
from freezeproof_packs.research.reference.store import ReceiptRow, RunRow, SourceRow
from freezeproof_reference.kit import BadSettings, Context, Unit


@mutant(
    "research.obligations-in-order/skip-refused",
    replaces=rules.require_due,
    violates="skipping an obligation is refused",
)
def history_may_be_skipped(original: Original, run: RunRow, step: Step) -> None:
    """Verification may start as soon as recall is done."""
    if (run.state, step) != (RunState.HISTORY_DUE, Step.VERIFY):
        original(run, step)


@mutant(
    "research.obligations-in-order/repeat-returns-first",
    replaces=Entry.open,
    violates="a repeat returns the first result",
)
def order_is_checked_before_the_key(original: Original, entry: Entry, db: Unit) -> Any:
    """A repeat is refused as out of order, because the run has moved on."""
    rules.require_due(db.get(RunRow, entry.command.run_id), entry.step)
    return original(entry, db)


@mutant(
    "research.obligations-in-order/allowed-or-refused",
    replaces=rules.require_due,
    violates="each operation is allowed or refused as the model says",
)
def answered_run_takes_more_sources(original: Original, run: RunRow, step: Step) -> None:
    """A look-up is allowed at any time after verification, even under a finished answer. Only the machine tries it."""
    if (run.state, step) != (RunState.ANSWERED, Step.LOOK_UP):
        original(run, step)


@mutant(
    "research.one-catalogue-gate/hidden-tool-refused",
    replaces=catalogue.require_listed,
    violates="a hidden tool is refused when it is called directly",
)
def hidden_is_only_unlisted(original: Original, ctx: Context, name: str) -> None:
    """The profile filters the list of tools, and not the calls."""


@mutant(
    "research.one-catalogue-gate/unknown-profile-stops",
    replaces=catalogue.profile_of,
    violates="an unknown profile stops start-up",
)
def unknown_profile_falls_back(original: Original, config: Config) -> Any:
    """A misspelt profile is taken for the default."""
    try:
        return original(config)
    except BadSettings:
        return Profile.VERIFIED


@mutant("research.resume/no-duplicate-evidence", replaces=gathering.gather, violates="there is no duplicate evidence")
def spans_are_saved_ahead_of_the_obligation(original: Original, ctx: Context, run: RunRow, *args: Any) -> Gathered:
    """Fetched text is committed at once, so a verification that is cut short and run again adds it twice."""
    gathered: Gathered = original(ctx, run, *args)
    documents = {each.identifier: each for each in gathered.fetched.values() if isinstance(each, Document)}
    with ctx.write(run.id) as db:
        for identifier, document in documents.items():
            if source := db.find(SourceRow, run_id=run.id, identifier=identifier):
                material.add_spans(ctx, db, source, document)
            else:
                material.source_for(ctx, db, run, document)
    return gathered


_SEEN_SINCE_START: set[str] = set()


@mutant(
    "research.resume/continues-from-stored",
    replaces=Entry.open,
    violates="a valid research.perform succeeds",
    refuses=OUT_OF_ORDER,
)
def progress_is_kept_in_memory(original: Original, entry: Entry, db: Unit) -> Any:
    """Only the process knows which obligation is next, so after a restart a run is back at its first."""
    if entry.step is Step.RECALL:
        _SEEN_SINCE_START.add(entry.command.run_id)
    elif entry.command.run_id not in _SEEN_SINCE_START:
        rules.require_due(RunRow(state=RunState.RECALL_DUE), entry.step)
    return original(entry, db)


def _note_issue(original: Original, ctx: Context, command: IssueReceipt) -> Any:
    receipt = original(ctx, command)
    _SEEN_SINCE_START.add(receipt.id)
    return receipt


@mutant(
    "research.resume/continues-from-stored",
    replaces=rules.require_own,
    violates="a valid research.finalize succeeds",
    refuses=RECEIPT_FOREIGN,
    also={judging.issue_receipt: _note_issue},
)
def receipts_are_known_only_to_their_process(original: Original, receipt: ReceiptRow, run: RunRow) -> None:
    """A receipt is signed with a key that is made at start-up, so a restart makes it a stranger's."""
    if receipt.id not in _SEEN_SINCE_START:
        raise RECEIPT_FOREIGN()
    original(receipt, run)


@mutant(
    "research.obligations-in-order/agrees-with-model",
    replaces=judging.validation,
    violates="only an answered run has an answer",
)
def blocked_draft_ends_the_run(original: Original, db: Unit, held: material.Material, command: ValidateAnswer) -> Any:
    """Any verdict counts as the answer, so the agent cannot try another draft."""
    row = original(db, held, command)
    held.run.state = RunState.ANSWERED
    return row


@mutant(
    "research.one-catalogue-gate/unknown-profile-stops",
    replaces=catalogue.profile_of,
    violates="so does a profile under an unknown name",
)
def unknown_settings_are_ignored(original: Original, config: Config) -> Any:
    """A misspelt `profile` is passed over, and the default is in force."""
    known = {name: value for name, value in config.settings.get("research", {}).items() if name == "profile"}
    return original(config.model_copy(update={"settings": {"research": known}}))
