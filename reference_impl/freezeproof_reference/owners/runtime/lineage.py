"""Which of the domain's versions a step draws on, and so what an admission rests on. None of it does any I/O."""

from collections.abc import Mapping, Sequence

from pydantic import TypeAdapter, ValidationError

from freezeproof_contracts.domain import operations as domain
from freezeproof_contracts.domain.records import Kind
from freezeproof_contracts.ids import VersionId
from freezeproof_contracts.runtime.steps import DECISION, AdmitTask, StepDefinition
from freezeproof_contracts.values import Shape, Text
from freezeproof_reference.owners.runtime.store import Object, PlanRow, RunRow, StepRow


class Content(Shape):
    text: Text
    citations: list[domain.Citation] = []


class _Cited(Shape):
    document_version_id: VersionId


_CITED = TypeAdapter(list[_Cited])


def cited_in(value: Object) -> list[VersionId]:
    """An outside worker may mean anything by `citations`, and then they name nothing."""
    try:
        return [each.document_version_id for each in _CITED.validate_python(value.get("citations"))]
    except ValidationError:
        return []


def passed_on(step: StepRow) -> list[VersionId]:
    output = step.output or {}
    admitted = output.get("version_id") if step.refs.admission_receipt_id else None
    return [*(step.sources or []), *cited_in(output), *([VersionId(admitted)] if isinstance(admitted, str) else [])]


def named_in(steps: Sequence[StepDefinition]) -> list[VersionId]:
    return [source for step in steps for source in step.sources or []]


def without_decision(definition: StepDefinition) -> StepDefinition:
    if not isinstance(definition.task, AdmitTask):
        return definition
    return definition.model_copy(update={"inputs": {k: v for k, v in definition.inputs.items() if k != DECISION}})


def sources_of(
    run: RunRow, plan: PlanRow, definition: StepDefinition, current: Mapping[str, StepRow]
) -> list[VersionId]:
    found = [*(definition.sources or []), *(plan.sources or [])]
    for _, selector in sorted(without_decision(definition).inputs.items()):
        found += passed_on(current[selector.step]) if selector.step else cited_in(run.input)
    return list(dict.fromkeys(found))


def mutation_of(plan: PlanRow, task: AdmitTask, content: Content, sources: Sequence[VersionId]) -> domain.Write:
    citations = citations_of(task, content)
    cited = {each.document_version_id for each in citations}
    links = [domain.Link(version_id=each) for each in basis_of(plan, task, content, sources) if each not in cited]
    return write_of(task, content, citations, links)


def citations_of(task: AdmitTask, content: Content) -> list[domain.Citation]:
    return content.citations if task.kind in (Kind.WORK_PRODUCT, Kind.FINDING, Kind.EVIDENCE) else []


def first_mutation_of(task: AdmitTask, content: Content) -> domain.Write:
    """As contract 1.0 has it."""
    return write_of(task, content, content.citations if task.kind is Kind.WORK_PRODUCT else [], [])


def write_of(
    task: AdmitTask, content: Content, citations: list[domain.Citation], links: list[domain.Link]
) -> domain.Write:
    draft = domain.Draft(
        kind=task.kind, logical_id=task.logical_id, text=content.text, citations=citations, rests_on=links
    )
    return domain.Write(type="write", drafts=[draft])


def basis_of(plan: PlanRow, task: AdmitTask, content: Content, sources: Sequence[VersionId]) -> list[VersionId]:
    """Text of unknown origin may come from any document in scope."""
    known = [*sources, *(each.document_version_id for each in content.citations)]
    return list(dict.fromkeys(known or ([] if task.kind is Kind.DOCUMENT else plan.document_version_ids)))
