"""Records for each read of the domain to find. Versions and invalidations that one admission makes tie in time."""

from freezeproof.checks import Stage
from freezeproof_contracts.domain.records import Kind
from freezeproof_scenarios.domain import given


def populate(s: Stage) -> None:
    given.document(s, given.matter(s, "Another matter"))
    matter = given.matter(s)
    lease = given.document(s, matter)
    for name in ("memo", "letter"):
        given.work_product(s, lease, logical_id=name)
    for number, drafts in enumerate([["rent", "notice", "deposit"], ["repairs"]]):
        cause = {name: f"{name} {number}" for name in ("run_id", "plan_version_id", "step_run_id", "scope")}
        s.call(given.admission(s, matter, given.write(*(given.draft(Kind.CLAIM, each) for each in drafts)), **cause))
    given.decision(s, matter, "a later proposal")
    given.document(s, matter, "Revised.")
