"""What came of an attempt's action, judged by rule."""

from freezeproof_contracts.runtime.assessments import ActionEvaluation, ActionVerdict
from freezeproof_contracts.runtime.policies import Criteria
from freezeproof_contracts.runtime.records import FailureClass, StepState
from freezeproof_contracts.runtime.steps import StepDefinition
from freezeproof_reference.kit.store import new_id
from freezeproof_reference.owners.runtime.store import Object, StepRow


def unmet(criteria: Criteria | None, output: Object) -> list[str]:
    if criteria is None:
        return []
    lacking = [name for name in criteria.required_fields if output.get(name) in (None, "")]
    citations = output.get("citations")
    too_few = (len(citations) if isinstance(citations, list) else 0) < criteria.min_citations
    return list(dict.fromkeys([*lacking, *(["citations"] if too_few else [])]))


def evaluate(definition: StepDefinition, step: StepRow) -> ActionEvaluation:
    result, verdict, lacking = step.branch.result, ActionVerdict.FAILED, []
    if step.state is StepState.WITHDRAWN and step.failure_class is None:
        verdict = ActionVerdict.WITHDRAWN
    elif result and step.branch.differences:
        verdict = ActionVerdict.STALE
    elif result and step.failure_class is not FailureClass.NO_RECEIPT:
        lacking = unmet(definition.criteria, result.output)
        verdict = ActionVerdict.UNMET if lacking else ActionVerdict.SUCCEEDED
    output_hash = result.output_hash if result else None
    return ActionEvaluation(id=new_id(), verdict=verdict, output_hash=output_hash, unmet=lacking)
