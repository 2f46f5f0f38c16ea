"""Records for each read of the runtime to find. The steps of a plan may tie in time."""

from freezeproof.checks import Stage
from freezeproof_contracts.versions import V2
from freezeproof_scenarios._labels import label
from freezeproof_scenarios.domain import given as domain
from freezeproof_scenarios.runtime import given
from freezeproof_scenarios.runtime.given import delegated_step, interrupt_step


def populate(s: Stage) -> None:
    first = given.started(s, delegated_step("write"), invocation_id=label(s, "first"))
    given.started(s, delegated_step("write"), matter_id=first.matter_id)
    run = given.started(s, interrupt_step("ask"), invocation_id=label(s, "second"))
    given.replanned(s, given.worked(s, run), interrupt_step("anew"))
    given.replanned(s, given.worked(s, run), *map(interrupt_step, ("one", "two", "three")))
    s.work("runtime")
    if s.speaks(V2):
        for name in ("specialist", "specialist", "critic"):
            s.call(given.registering(s, interrupt_step("ask"), name=name))
    domain.work_product(s, domain.document(s, first.matter_id))
