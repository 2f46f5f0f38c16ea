"""The domain's receipts as the proof of what a run did."""

from freezeproof.checks import Stage, check, commit
from freezeproof_contracts.domain import operations as domain
from freezeproof_contracts.domain.operations import VERSION_CONFLICT
from freezeproof_contracts.domain.records import Kind, Validity
from freezeproof_contracts.problems import NOT_FOUND
from freezeproof_contracts.runtime.records import StepState
from freezeproof_scenarios.domain import given
from freezeproof_scenarios.domain.given import draft
from freezeproof_scenarios.runtime import given as runs


@check("domain.checkpoint-without-receipt")
def a_higher_version_is_no_proof(s: Stage) -> None:
    matter = given.matter(s)
    run = runs.worked(s, runs.started(s, runs.delegated_step("admit"), matter_id=matter))
    s.call(runs.reporting(s, runs.step(s, run, "admit"), "I have admitted the claim."))
    step = runs.step(s, runs.worked(s, run), "admit")
    s.require("the step is marked complete", step.state is StepState.ACCEPTED)
    cause = {"run_id": run.id, "plan_version_id": step.plan_version_id, "step_run_id": step.id}
    overtaken = given.admission(s, matter, draft(Kind.CLAIM, "own"), **cause)
    other = s.call(given.admission(s, matter, draft(Kind.CLAIM, "other"), **{**cause, "step_run_id": "another-step"}))
    s.expect("another cause has raised the version", given.domain_version(s, matter), equals=1)

    by_cause = domain.receipts(matter_id=matter).but(**cause)
    nothing, no_proof = s.clause("finds-nothing"), s.clause("version-is-no-proof")

    nothing.expect("the query by cause finds nothing", s.items(by_cause), equals=[])
    for part in ("idempotency_key", "proposal", *cause):
        nothing.expect(
            f"nor does one by a {part} that admitted nothing",
            s.items(domain.receipts(matter_id=matter).but(**{part: "none"})),
            equals=[],
        )
    nothing.refused(
        "the step's id names no receipt", domain.receipt(receipt_id=other.id).but(receipt_id=step.id), NOT_FOUND
    )
    no_proof.refused("the step's own admission is not answered as if it were done", overtaken, VERSION_CONFLICT)
    no_proof.expect(
        "the higher version's receipt names the other cause", s.items(domain.receipts(matter_id=matter)), equals=[other]
    )
    own = s.call(given.admission(s, matter, draft(Kind.CLAIM, "own"), **cause))
    s.expect("once that cause is admitted, its receipt alone is found", s.items(by_cause), equals=[own])


@check("domain.crash-before-checkpoint")
def an_admission_outlives_the_run_that_missed_it(s: Stage) -> None:
    run = runs.started(s, runs.claim_step("claim"))

    s.crash(lambda: s.work("runtime"), at=commit("domain").after)

    committed, step = given.facts(s, run.matter_id), runs.step(s, run, "claim")
    s.window_between(
        "the admission has committed, and the run has not recorded it",
        first=bool(committed["receipts"]),
        second=step.state is StepState.ACCEPTED,
    )
    cause = {"run_id": run.id, "plan_version_id": step.plan_version_id, "step_run_id": step.id}
    found = s.items(domain.receipts(matter_id=run.matter_id).but(**cause))
    s.clause("found-by-cause").expect("the receipt is found by its cause", found, equals=committed["receipts"])
    runs.outcome(s, run)
    after, stands = given.facts(s, run.matter_id), s.clause("not-repeated-or-undone")
    counts = {"domain version": after["domain version"], "receipts": len(after["receipts"])}
    stands.expect("there is one admission", counts, equals={"domain version": 1, "receipts": 1})
    stands.expect("its claim stands", [each.validity for each in after["versions"]], equals=[Validity.CURRENT])
    if committed["receipts"]:
        stands.expect("nothing is admitted again or undone", after, equals=committed)
