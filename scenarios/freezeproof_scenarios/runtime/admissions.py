"""What a run admits: what it rests on, and what its reviewer is shown."""

from freezeproof.checks import Stage, check
from freezeproof_contracts.domain import operations as domain
from freezeproof_contracts.domain.records import Kind, ObjectVersion, Validity
from freezeproof_contracts.ids import MatterId
from freezeproof_contracts.runtime import operations as runtime
from freezeproof_contracts.runtime.operations import DECISION_REQUIRED, INVALID_PLAN
from freezeproof_contracts.runtime.records import (
    RunState,
)
from freezeproof_contracts.runtime.steps import (
    AdmitTask,
    Selector,
    StepDefinition,
)
from freezeproof_scenarios.domain import given as facts
from freezeproof_scenarios.runtime import given
from freezeproof_scenarios.runtime.given import (
    claim_step,
    delegated_step,
    interrupt_step,
)


def _admit(name: str, kind: Kind, content: str, **inputs: str) -> StepDefinition:
    selected = {key: Selector(step=step) for key, step in {"content": content, **inputs}.items()}
    return StepDefinition(name=name, task=AdmitTask(kind=kind, logical_id=name), inputs=selected)


def _admitted(s: Stage, matter_id: MatterId) -> dict[str, ObjectVersion]:
    return {each.logical_id: each for each in s.items(domain.versions(matter_id=matter_id))}


def _basis(version: ObjectVersion) -> set[str]:
    return {each.source_version_id for each in version.dependencies}


@check("runtime.admission-has-dependencies")
def what_a_run_admits_goes_stale_with_its_sources(s: Stage) -> None:
    matter_id, rests = facts.matter(s), s.clause("rests-on-sources")
    lease, annex, letter = (facts.document(s, matter_id, logical_id=name) for name in ("lease", "annex", "letter"))
    plan = [
        delegated_step("read", sources=[annex.id]),
        _admit("claim", Kind.CLAIM, "read"),
        delegated_step("weigh", inputs={"claim": Selector(step="claim", field="text")}),
        interrupt_step("review", decision=True, depends_on=["weigh"]),
        _admit("finding", Kind.FINDING, "weigh", decision="review"),
        claim_step("hearsay", depends_on=["finding"]),
    ]
    run = given.worked(s, given.started(s, *plan, matter_id=matter_id, document_version_ids=[lease.id, letter.id]))
    given.answered(s, run, "read")
    given.answered(s, run, "weigh", citations=[facts.citation(lease).model_dump(mode="json", exclude_none=True)])
    s.call(given.resuming(s, run))
    given.outcome(s, run)

    found = _admitted(s, matter_id)
    claim, finding = found["claim"], found["finding"]
    rests.expect("a claim rests on the source of its content", _basis(claim), equals={annex.id})
    rests.expect("a finding rests on all that led to it", _basis(finding), equals={annex.id, claim.id, lease.id})
    rests.expect("its step run names them", set(given.step(s, run, "finding").sources or []), equals=_basis(finding))
    cited = [(each.document_version_id, each.excerpt_hash) for each in finding.citations]
    s.clause("keeps-citations").expect(
        "the finding keeps its citation", cited, equals=[(lease.id, facts.citation(lease).excerpt_hash)]
    )
    s.clause("scope-if-unknown").expect(
        "text of unknown origin rests on the run's documents", _basis(found["hearsay"]), equals={lease.id, letter.id}
    )

    facts.document(s, matter_id, "Revised.", "annex")
    now = {name: facts.validity(s, found[name].id) for name in ("claim", "finding", "hearsay")}
    wanted = {"claim": Validity.STALE, "finding": Validity.STALE, "hearsay": Validity.CURRENT}
    s.clause("goes-stale").expect("a replaced source makes stale what rests on it, and no more", now, equals=wanted)


@check("runtime.review-binds-content")
def a_reviewer_judges_what_will_be_admitted(s: Stage) -> None:
    matter_id, shown = facts.matter(s), s.clause("shown")
    lease = facts.document(s, matter_id)
    write, admit = (
        delegated_step("write", sources=[lease.id]),
        _admit("memo", Kind.WORK_PRODUCT, "write", decision="review"),
    )
    review = interrupt_step("review", decision=True, depends_on=["write"])
    unsound = {
        "may come before the text": [write, interrupt_step("review", decision=True), admit],
        "would admit two things": [write, review, admit, _admit("other", Kind.FINDING, "write", decision="review")],
    }
    for fault, plan in unsound.items():
        starting = given.starting(s, matter_id, plan)
        s.clause("unseen-refused").refused(f"a plan whose review {fault} is refused", starting, INVALID_PLAN)

    run = given.worked(s, given.started(s, write, review, admit, matter_id=matter_id))
    given.answered(s, run, "write", "Sixty days.")
    asked = given.open_interrupt(s, run)
    drafts = [
        {"logical_id": each.logical_id, "text": each.text, "rests_on": [link.version_id for link in each.rests_on]}
        for each in (asked.mutation.drafts if asked.mutation else [])
    ]
    memo = {"logical_id": "memo", "text": "Sixty days.", "rests_on": [lease.id]}
    shown.expect("the reviewer is shown the text and what it rests on", drafts, equals=[memo])
    if drafts != [memo]:
        return

    other = facts.decision(s, matter_id, asked.proposal or "", on=facts.write(facts.draft(Kind.WORK_PRODUCT, "memo")))
    resume = runtime.resume(idempotency_key=s.key(), interrupt_id=asked.id, human_decision_id=other.id)
    s.clause("other-content-refused").refused("a decision on other content is no answer", resume, DECISION_REQUIRED)
    state = given.worked(s, run).state
    s.clause("other-content-refused").expect("the review is still awaited", state, equals=RunState.WAITING_FOR_INPUT)
    if state is RunState.WAITING_FOR_INPUT:
        s.call(given.resuming(s, run))
        given.outcome(s, run)
        admitted = _admitted(s, matter_id)["memo"]
        seen = {"logical_id": admitted.logical_id, "text": admitted.text, "rests_on": list(_basis(admitted))}
        shown.expect("and that is what is admitted", seen, equals=memo)
