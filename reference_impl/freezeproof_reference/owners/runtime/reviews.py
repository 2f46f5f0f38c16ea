"""What a reviewer is shown: the very mutation that their decision would let an admit step send."""

from typing import Any

from pydantic import ValidationError

from freezeproof_contracts.domain import operations as domain
from freezeproof_contracts.runtime.bounds import reviewed_by
from freezeproof_contracts.runtime.steps import AdmitTask
from freezeproof_contracts.versions import V2
from freezeproof_reference.owners.runtime import lineage, rules
from freezeproof_reference.owners.runtime.control import Control
from freezeproof_reference.owners.runtime.store import StepRow


def mutation_under_review(c: Control, review: StepRow) -> domain.Write | None:
    """None if no admit step follows, or its inputs do not fit it."""
    for admit in map(lineage.without_decision, reviewed_by(c.plan.steps, c.definition(review))):
        assert isinstance(admit.task, AdmitTask)
        current = rules.current_attempts(c.run, c.steps(StepRow.step.in_(admit.dependencies)))
        try:
            content = lineage.Content.model_validate((rules.select_inputs(c.run, admit, current) or {}).get("content"))
            return lineage.mutation_of(c.plan, admit.task, content, lineage.sources_of(c.run, c.plan, admit, current))
        except ValidationError:
            return None
    return None


def content_for(c: Control, review: StepRow) -> dict[str, Any]:
    """The fields of its interrupt."""
    mutation = mutation_under_review(c, review) if c.ctx.speaks(V2) else None
    if mutation is None:
        return {}
    return {"mutation": mutation, "content_hash": c.ctx.hash(domain.CONTENT_HASH, {"mutation": mutation})}
