"""Cases and samples may quote documents. Here their text is withheld from a reader, or erased."""

from collections.abc import Iterable, Sequence

from freezeproof_contracts.erasure import Erase, Erased
from freezeproof_contracts.evaluation import operations as evaluation
from freezeproof_contracts.evaluation.datasets import DatasetVersion, EvalCase, Material
from freezeproof_contracts.evaluation.runs import CaseSample, Sample
from freezeproof_contracts.problems import Refusal
from freezeproof_contracts.security.operations import NOT_AUTHORIZED, SUBJECT_WITHHELD
from freezeproof_contracts.values import Page
from freezeproof_reference.kit import Context, Handlers, Unit, barred_subjects, require_reader
from freezeproof_reference.owners.evaluation.store import CaseRow, DatasetRow, RunRow, TombstoneRow, TrialRow

handles = Handlers()

DATASETS = "datasets"
"""One lock for a tenant's datasets and samples: editing, publishing, freezing and erasing must not cross."""


def closed_among(ctx: Context, materials: Iterable[Material]) -> set[Material]:
    """Those whose text this caller may not see now."""
    named = set(materials)
    barred = barred_subjects(ctx) if named else frozenset()
    return {each for each in named if each.version_id in barred or not may_read(ctx, each)}


def may_read(ctx: Context, material: Material) -> bool:
    try:
        require_reader(ctx, material.matter_id, material.version_id)
    except Refusal as refusal:
        if refusal.is_(NOT_AUTHORIZED):
            return False
        raise
    return True


def no_text() -> dict[str, object]:
    return {"input": "", "expected_answer": None, "assertions": []}


def shown(ctx: Context, versions: Sequence[DatasetVersion]) -> list[DatasetVersion]:
    closed = closed_among(ctx, (each for v in versions for case in v.cases for each in case.materials or ()))
    return [_without(closed, version) for version in versions] if closed else list(versions)


def _without(closed: set[Material], version: DatasetVersion) -> DatasetVersion:
    hidden = {case.case_id for case in version.cases if closed.intersection(case.materials or ())}
    hidden.update(version.withheld_case_ids or ())
    cases = [case.model_copy(update=no_text()) if case.case_id in hidden else case for case in version.cases]
    withheld = [case.case_id for case in cases if case.case_id in hidden]
    return version.model_copy(update={"cases": cases, "withheld_case_ids": withheld or None})


@handles(evaluation.dataset)
def dataset(ctx: Context, query: evaluation.DatasetRef) -> DatasetVersion:
    require_reader(ctx, resource=query.dataset_version_id)
    with ctx.read() as db:
        version = DatasetVersion.model_validate(db.get(DatasetRow, query.dataset_version_id))
    return shown(ctx, [version])[0]


@handles(evaluation.datasets)
def datasets(ctx: Context, query: evaluation.DatasetsQuery) -> Page[DatasetVersion]:
    require_reader(ctx)
    with ctx.read() as db:
        page = db.page(DatasetRow, DatasetVersion, query)
    return Page(items=shown(ctx, page.items), next_cursor=page.next_cursor)


@handles(evaluation.samples)
def samples(ctx: Context, query: evaluation.SamplesQuery) -> Page[CaseSample]:
    require_reader(ctx, resource=query.run_id)
    with ctx.read() as db:
        db.get(RunRow, query.run_id)
        page = db.page(TrialRow, CaseSample, query)
        trials = db.all(TrialRow, TrialRow.id.in_([each.id for each in page.items]))
    quoted = {trial.id: trial.materials or [] for trial in trials}
    closed = closed_among(ctx, (each for materials in quoted.values() for each in materials))
    items = [_hidden(each) if closed.intersection(quoted[each.id]) else each for each in page.items]
    return Page(items=items, next_cursor=page.next_cursor)


def _hidden(record: CaseSample) -> CaseSample:
    return record.model_copy(update={"sample": _unanswered(record.sample), "withheld": True})


def _unanswered(sample: Sample | None) -> Sample | None:
    return sample and sample.model_copy(update={"answer": ""})


def is_barred(ctx: Context, trial: TrialRow) -> bool:
    return trial.withheld or bool(trial.materials and barred_subjects(ctx).intersection(ids_of(trial.materials)))


def ids_of(materials: Iterable[Material] | None) -> list[str]:
    return list(dict.fromkeys(each.version_id for each in materials or ()))


def any_erased(db: Unit, materials: Iterable[Material] | None) -> bool:
    return any(db.find(TombstoneRow, subject=each) for each in ids_of(materials))


def require_not_erased(db: Unit, cases: Sequence[EvalCase]) -> None:
    if any_erased(db, (each for case in cases for each in case.materials or ())):
        raise SUBJECT_WITHHELD("a case has a material that was purged")


def keep_sample(db: Unit, trial: TrialRow, sample: Sample | None, of_case: Sequence[Material] | None) -> None:
    """Under the lock `DATASETS`."""
    trial.sample = sample
    trial.materials = [*(of_case or ()), *((sample and sample.materials) or ())] or None
    if any_erased(db, trial.materials):
        erase_sample(trial)


def erase_sample(trial: TrialRow) -> None:
    trial.sample, trial.erased = _unanswered(trial.sample), True


def erase_case(case: CaseRow) -> None:
    for name, value in no_text().items():
        setattr(case, name, value)
    case.erased = True


@handles(evaluation.erase)
def erase(ctx: Context, command: Erase) -> Erased:
    with ctx.write(DATASETS) as db:
        if not db.find(TombstoneRow, subject=command.subject):
            db.add(TombstoneRow(subject=command.subject))
        for case in db.all(CaseRow, CaseRow.materials.is_not(None), erased=None):
            if command.subject in ids_of(case.materials):
                erase_case(case)
        for trial in db.all(TrialRow, TrialRow.materials.is_not(None), erased=None):
            if command.subject in ids_of(trial.materials):
                erase_sample(trial)
    return Erased(erased=ctx.scrub())
