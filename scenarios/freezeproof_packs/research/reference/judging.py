"""The operations that judge what the agent proposes against what the run holds."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeVar

from freezeproof_contracts.versions import V2
from freezeproof_packs.research.contracts import operations as research
from freezeproof_packs.research.contracts.proposals import Claim
from freezeproof_packs.research.contracts.records import (
    MATERIAL_HASH,
    AnalysisEnvelope,
    AnswerValidation,
    ClaimDefect,
    Finalization,
    JudgedElement,
    Limitation,
    RunState,
    SnapshotReceipt,
    Step,
    Verdict,
)
from freezeproof_packs.research.reference import branches, rules, sufficiency
from freezeproof_packs.research.reference.journal import Entry
from freezeproof_packs.research.reference.material import Material, material_of
from freezeproof_packs.research.reference.store import (
    AnalysisRow,
    CandidateRow,
    FinalizationRow,
    InRunRow,
    OperationRow,
    ReceiptRow,
    RunRow,
    ValidationRow,
)
from freezeproof_reference.kit import Context, Handlers, Unit

_Row = TypeVar("_Row", bound=InRunRow)

handles = Handlers()


def material_for(ctx: Context, db: Unit, run: RunRow) -> Material:
    return replace(material_of(db, run), weighed=ctx.speaks(V2))


def once(entry: Entry, table: type[_Row], make: Callable[[Unit, Material], _Row]) -> _Row:
    """The row that the operation makes, or made the first time."""
    with entry.ctx.write(entry.command.run_id) as db:
        run, earlier = entry.open(db)
        if earlier:
            return db.get(table, earlier.result_ids[0])
        row = make(db, material_for(entry.ctx, db, run))
        row.run_id = run.id
        entry.close(db, run, [db.add(row)])
        return row


@handles(research.issue_receipt)
def issue_receipt(ctx: Context, command: research.IssueReceipt) -> SnapshotReceipt:
    def make(db: Unit, material: Material) -> ReceiptRow:
        material_hash = ctx.hash(MATERIAL_HASH, material.snapshot())
        return ReceiptRow(material_hash=material_hash, expires_at=ctx.after(command.lifetime_seconds))

    return SnapshotReceipt.model_validate(once(Entry(ctx, Step.ISSUE_RECEIPT, command), ReceiptRow, make))


@handles(research.analyse)
def analyse(ctx: Context, command: research.Analyse) -> AnalysisEnvelope:
    row = once(Entry(ctx, Step.ANALYSE, command), AnalysisRow, lambda db, material: analysis(material, command))
    return AnalysisEnvelope.model_validate(row)


def analysis(material: Material, command: research.Analyse) -> AnalysisRow:
    rules.require_distinct_branches(command.issues)
    branches.require_own_topics(command.issues)
    elements = [
        JudgedElement(
            **dict(element),
            branch=issue.branch,
            met=rules.is_met(element, material),
            track=branches.track_of(issue.branch, element.topic),
        )
        for issue in command.issues
        for element in issue.elements
    ]
    return AnalysisRow(
        questions={issue.branch: issue.question for issue in command.issues},
        elements=elements,
        findings=branches.findings(elements, material) if material.weighed else None,
    )


@handles(research.waive_analysis)
def waive_analysis(ctx: Context, command: research.RunCommand) -> AnalysisEnvelope:
    entry = Entry(ctx, Step.WAIVE_ANALYSIS, command)
    row = once(entry, AnalysisRow, lambda db, material: AnalysisRow(questions={}, elements=[], findings=[]))
    return AnalysisEnvelope.model_validate(row)


@handles(research.finalize)
def finalize(ctx: Context, command: research.Finalize) -> Finalization:
    entry = Entry(ctx, Step.FINALIZE, command)
    return Finalization.model_validate(once(entry, FinalizationRow, lambda db, held: finalization(db, held, command)))


def finalization(db: Unit, material: Material, command: research.Finalize) -> FinalizationRow:
    presented = command.receipt
    if presented:
        rules.require_good_receipt(db.get(ReceiptRow, presented.id), presented.material_hash, material)
    analysed = latest(db, AnalysisRow, material)
    limitations = gaps(db, material) | rules.shortfalls(material, analysed.elements, presented is not None)
    if material.weighed:
        limitations |= sufficiency.limitations(material, analysed.elements)
    row = FinalizationRow(
        analysis_id=analysed.id,
        receipt_id=presented.id if presented else None,
        posture=rules.posture(material, limitations),
        limitations=sorted(limitations),
    )
    if material.weighed:
        row.refusal = sufficiency.refusal_of_run(material)
        row.coverage = sufficiency.coverage(material, db.all(CandidateRow, run_id=material.run.id))
    return row


@handles(research.validate_answer)
def validate_answer(ctx: Context, command: research.ValidateAnswer) -> AnswerValidation:
    entry = Entry(ctx, Step.VALIDATE, command)
    return AnswerValidation.model_validate(once(entry, ValidationRow, lambda db, held: validation(db, held, command)))


@handles(research.revise_answer)
def revise_answer(ctx: Context, command: research.ValidateAnswer) -> AnswerValidation:
    entry = Entry(ctx, Step.REVISE, command)
    return AnswerValidation.model_validate(once(entry, ValidationRow, lambda db, held: validation(db, held, command)))


def validation(db: Unit, material: Material, command: research.ValidateAnswer) -> ValidationRow:
    finalized = latest(db, FinalizationRow, material)
    recheck_receipt(db, finalized, material)
    limitations = {*finalized.limitations, *gaps(db, material)}
    if material.weighed:
        elements = db.get(AnalysisRow, finalized.analysis_id).elements
        limitations |= rules.shortfalls(material, elements, has_receipt=finalized.receipt_id is not None)
        limitations |= sufficiency.limitations(material, elements) | sufficiency.cautions(command.claims, material)
    defects = defects_in(command.claims, material)
    uncovered = sufficiency.uncovered_issues(material.run, command.claims, defects)
    verdict = rules.verdict(finalized.posture, bool(defects or uncovered), limitations)
    row = ValidationRow(finalization_id=finalized.id, verdict=verdict, defects=defects, limitations=sorted(limitations))
    if material.weighed or uncovered:
        row.uncovered_issues, row.refusal = uncovered, sufficiency.refusal_of_draft(finalized, defects, uncovered)
    if verdict is not Verdict.BLOCKED:
        row.answer = rules.answer_from(command.claims, material, limitations)
        material.run.state, material.run.answer = RunState.ANSWERED, row.answer
    return row


def defects_in(claims: Sequence[Claim], material: Material) -> list[ClaimDefect]:
    return [
        ClaimDefect(claim=place, defect=defect)
        for place, claim in enumerate(claims)
        for defect in rules.defects_of(claim, material)
    ]


def recheck_receipt(db: Unit, finalized: FinalizationRow, material: Material) -> None:
    """Time has passed since the finalization, and a look-up may have added material."""
    if finalized.receipt_id:
        receipt = db.get(ReceiptRow, finalized.receipt_id)
        rules.require_good_receipt(receipt, receipt.material_hash, material)


def gaps(db: Unit, material: Material) -> set[Limitation]:
    run_id = material.run.id
    return rules.gaps(material, db.all(CandidateRow, run_id=run_id), db.all(OperationRow, run_id=run_id))


def latest(db: Unit, table: type[_Row], material: Material) -> _Row:
    row = db.find(table, run_id=material.run.id)
    assert row, "the obligation that makes it comes first"
    return row
