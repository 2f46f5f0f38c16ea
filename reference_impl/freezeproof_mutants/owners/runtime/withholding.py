"""Mistakes with text that a caller may not see, or that must be gone."""

from typing import Any

from freezeproof_mutants import Original, mutant
from freezeproof_reference.kit import Context, Unit, _access
from freezeproof_reference.owners.runtime import (
    erasure,
    lineage,
    premises,
    reads,
    redaction,
    service,
)
from freezeproof_reference.owners.runtime.control import Control
from freezeproof_reference.owners.runtime.store import RunRow, StepRow
from freezeproof_reference.owners.runtime.turns import Turn


@mutant(
    "runtime.reads-are-authorized/suspended",
    "runtime.reads-are-authorized/denied",
    "runtime.reads-are-authorized/fails-closed",
    "runtime.reads-are-authorized/by-matter",
    replaces=_access.require_reader,
    violates="run is refused to a suspended principal",
)
def runs_are_shown_to_the_whole_tenant(
    original: Original, ctx: Context, matter_id: Any = None, resource: Any = None
) -> None:
    """The runtime takes a sound token for the right to read."""
    if ctx.module != "runtime":
        original(ctx, matter_id, resource)


@mutant(
    "runtime.reads-are-authorized/no-way-round",
    replaces=reads.as_reply,
    violates="no write's reply shows what a read would not",
)
def cancel_shows_the_run(original: Original, ctx: Context, matter_id: str, record: Any) -> Any:
    """Only reads are guarded, so a write's reply has the whole record."""
    return record


@mutant(
    "runtime.sealed-source/not-started",
    replaces=service.sources_named,
    also={erasure.behind: lambda original, ctx, named: []},
    violates="a run with it as a step's source is refused",
)
def only_documents_are_checked_for_seals(original: Original, command: Any) -> Any:
    """The sources that steps name are overlooked."""
    return command.document_version_ids


@mutant("runtime.sealed-source/stops", replaces=premises.is_barred, violates="a run that draws on it begins no step")
def seal_is_checked_only_at_the_start(original: Original, turn: Turn) -> Any:
    """A run that was allowed to start goes on."""
    return False


@mutant(
    "runtime.sealed-source/withheld",
    replaces=redaction.of_result,
    violates="no record of the run, or of its child, shows its text",
)
def branch_result_is_not_withheld(original: Original, result: Any) -> Any:
    """A step's output is left out, and its copy in the branch is not."""
    return result


@mutant(
    "runtime.purge/erased",
    replaces=redaction.of_interrupt,
    violates="no record of the run, or of its child, has the text",
)
def answers_outlive_a_purge(original: Original, interrupt: Any) -> Any:
    """What a person answered is not thought of as the document's text."""
    return {**original(interrupt), "resume": interrupt.resume}


@mutant("runtime.purge/erased", replaces=lineage.cited_in, violates="what a run retrieved is erased")
def purge_finds_only_named_documents(original: Original, value: Any) -> Any:
    """A run is taken to hold only the documents that it was started with."""
    return []


@mutant("runtime.purge/ids-stay", replaces=erasure.erase_step, violates="ids, names, references and hashes stay")
def purge_takes_the_hashes_too(original: Original, step: StepRow) -> None:
    """A hash is erased with what it is the hash of."""
    original(step)
    step.input_hash = None


@mutant("runtime.purge/others-kept", replaces=erasure.erase, violates="a run that does not draw on it is as it was")
def purge_erases_every_open_run(original: Original, ctx: Context, command: Any) -> Any:
    """Any run that is under way may yet read the subject, so all are erased."""
    with ctx.write(erasure.STARTING) as db:
        for run in db.all(RunRow, parent_run_id=None, outcome=None):
            erasure.erase_run(Control(ctx, db, run))
    return original(ctx, command)


@mutant("runtime.purge/not-stored-again", replaces=erasure.is_buried, violates="no new run may name it")
def purge_leaves_no_tombstone(original: Original, db: Unit, subjects: Any) -> Any:
    """A purge erases what is there, and is then forgotten."""
    return False


@mutant(
    "runtime.sealed-source/follows-derivation",
    replaces=erasure.behind,
    violates="its model request names the document too",
)
def named_sources_are_taken_as_given(original: Original, ctx: Context, named: Any) -> Any:
    """A seal or a purge finds only the runs that name its subject, and not those that name what quotes it."""
    return list(named)
