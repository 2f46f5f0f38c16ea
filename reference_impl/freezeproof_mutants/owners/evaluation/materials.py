"""Mistakes in keeping the text of cases and samples from those who may not have it."""

from collections.abc import Iterable, Sequence
from typing import Any

from freezeproof_contracts.evaluation.datasets import EvalCase, Material
from freezeproof_contracts.evaluation.runs import JudgeConfig, Sample
from freezeproof_contracts.problems import UNAVAILABLE, Refusal
from freezeproof_mutants import Original, mutant
from freezeproof_reference.kit import Context, Unit, require_reader
from freezeproof_reference.owners.evaluation import assurance, judge, materials, systems
from freezeproof_reference.owners.evaluation.store import CaseRow, RunRow, TrialRow

READS, SEALED = "evaluation.reads-authorized", "evaluation.sealed-material"
_allowed: set[tuple[str, str]] = set()


@mutant(
    f"{READS}/suspended",
    f"{READS}/denied",
    replaces=require_reader,
    violates="dataset is refused to a suspended principal",
)
def evaluation_remembers_a_reader(
    original: Original, ctx: Context, matter_id: str | None = None, resource: str | None = None
) -> None:
    """Evaluation asks about each principal once."""
    if ctx.module != "evaluation" or (ctx.tenant, ctx.principal) not in _allowed:
        original(ctx, matter_id, resource)
        _allowed.add((ctx.tenant, ctx.principal))


@mutant(
    f"{READS}/fails-closed",
    replaces=require_reader,
    violates="dataset is refused while the policy source gives no answer",
)
def evaluation_reads_fail_open(
    original: Original, ctx: Context, matter_id: str | None = None, resource: str | None = None
) -> None:
    """Only a denial stops a read, and no answer is no denial."""
    try:
        original(ctx, matter_id, resource)
    except Refusal as refusal:
        if ctx.module != "evaluation" or not refusal.is_(UNAVAILABLE):
            raise


@mutant(f"{READS}/closed-material", replaces=materials.may_read, violates="no text is shown from a closed matter")
def dataset_opens_its_materials(original: Original, ctx: Context, material: Material) -> bool:
    """Whoever may read a dataset may read all that it quotes."""
    return True


@mutant(f"{SEALED}/not-shown", replaces=materials.closed_among, violates="sealed text is not shown")
def seal_is_left_to_the_policy(original: Original, ctx: Context, quoted: Iterable[Material]) -> set[Material]:
    """Security is asked whether the reader may read, which says nothing of seals."""
    return {each for each in quoted if not materials.may_read(ctx, each)}


@mutant(f"{SEALED}/not-judged", replaces=materials.is_barred, violates="sealed cases are unscored")
def only_erased_cases_are_skipped(original: Original, ctx: Context, trial: TrialRow) -> bool:
    """A case is scored for as long as its text is there."""
    return trial.withheld


@mutant(f"{SEALED}/sources-named", replaces=judge.lineage, violates="the judge's requests name their sources")
def judge_gets_text_without_lineage(original: Original, config: JudgeConfig, quoted: Any) -> Any:
    """The gateway is not told whose text it holds, so no purge finds it there."""
    return original(config, ())


@mutant(
    f"{SEALED}/lineage-travels",
    replaces=systems.quotes_another_matter,
    violates="only the case of its own matter reaches the system, with its materials",
)
def foreign_material_is_left_out(original: Original, case: EvalCase, matter_id: str) -> bool:
    """A material of another matter is dropped from the run's documents, and its text is sent all the same."""
    return False


@mutant(f"{SEALED}/erased", replaces=materials.erase_case, violates="no store holds the text")
def assertions_are_no_text(original: Original, case: CaseRow) -> None:
    """The input and the answer are erased, and the assertions that quote them stay."""
    assertions = case.assertions
    original(case)
    case.assertions = assertions


@mutant(f"{SEALED}/not-stored-again", replaces=materials.keep_sample, violates="a new sample does not store it")
def late_sample_is_stored_whole(
    original: Original, db: Unit, trial: TrialRow, sample: Sample | None, of_case: Sequence[Material] | None
) -> None:
    """A sample that comes after the purge is marked, and keeps its answer."""
    original(db, trial, sample, of_case)
    trial.sample = sample


@mutant(
    f"{SEALED}/not-reproducible",
    replaces=assurance.can_be_repeated,
    violates="a run on erased cases supports no release",
)
def hash_stands_in_for_the_cases(original: Original, run: RunRow) -> bool:
    """A run counts as reproducible while its manifest hash is known."""
    return True
