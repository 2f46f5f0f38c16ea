"""Records for each read of capability to find."""

from freezeproof.checks import Stage
from freezeproof_scenarios.capability import given
from freezeproof_scenarios.knowledge import given as knowledge
from freezeproof_scenarios.model_gateway import given as models


def populate(s: Stage) -> None:
    lease = given.lease(s)
    given.draft(s, "reviewing")
    offered = given.drafting(s, model=False, quality_floor=0)
    for run in (None, "run-a", "run-b"):
        given.ended(s, given.invoking(s, offered, lease, run_id=run))
    for provider in ("clerk", "counsel"):
        other = given.offer(s, offered.version, provider, quality_floor=0)
    given.ended(s, given.invoking(s, other, lease))
    for meaning in (2, 3):
        given.draft(s, meaning=meaning)
    given.measured(s, offered.binding)
    models.budget(s)
    knowledge.search(s, knowledge.serving(s, lease.matter_id).matter_id, "written notice")
