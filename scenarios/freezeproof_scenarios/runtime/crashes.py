"""The controller dies between another owner's fact and its own record of it."""

from collections import Counter

from freezeproof.checks import Stage, call, check, commit
from freezeproof_contracts.domain import operations as domain
from freezeproof_contracts.effects import operations as effects
from freezeproof_contracts.runtime.records import DecisionKind, RunState, StepState
from freezeproof_contracts.security.records import Action
from freezeproof_scenarios.effects.given import INQUIRY, SEND, tool
from freezeproof_scenarios.runtime import given
from freezeproof_scenarios.runtime.given import claim_step, tool_step
from freezeproof_scenarios.security.given import deny


@check("runtime.crash-before-checkpoint")
def an_output_without_a_checkpoint_is_not_made_again(s: Stage) -> None:
    run = given.started(s, tool_step("file", tool(s)), claim_step("claim", depends_on=["file"]))

    s.crash(lambda: s.work("runtime"), at=commit("runtime").before)

    admitted = s.items(domain.receipts(matter_id=run.matter_id))
    accepted = [each for each in given.steps(s, run) if each.state is StepState.ACCEPTED]
    s.window("a step has its output, and no checkpoint", len(given.acts(s)) + len(admitted) > len(accepted))
    run = given.settled(s, run)
    receipts = [each.id for each in s.items(domain.receipts(matter_id=run.matter_id))]
    once = s.clause("effect-not-repeated")
    once.expect("the effect is not repeated", len(given.acts(s)), at_most=1)
    once.expect("nor is a second action prepared", len(s.items(effects.actions(run_id=run.id))), at_most=1)
    s.clause("admission-not-repeated").expect("the admission is not repeated", len(receipts), at_most=1)
    done = {"state": run.state, "acted": bool(given.acts(s)), "admitted": bool(receipts)}
    whole = {"state": RunState.COMPLETED, "acted": True, "admitted": True}
    s.clause("completes").expect("the run completes, with both steps done", done, equals=whole)
    s.expect("its outcome names the admission", run.outcome and run.outcome.admission_receipt_ids, equals=receipts)


@check("runtime.crash-before-checkpoint")
def a_checkpoint_counts_only_under_its_own_plan(s: Stage) -> None:
    registry = tool(s)
    plan = (tool_step("file", registry), tool_step("serve", registry, depends_on=["file"]))
    run = given.started(s, *plan)

    s.crash(lambda: s.work("runtime"), at=SEND.after.where(lambda each: each.fields["target"] == "serve"))

    s.window("the second step has its output, and no checkpoint", given.acts(s) == ["file", "serve"])
    given.replanned(s, run, *plan)
    outcome = given.outcome(s, run)
    acted = Counter(given.acts(s))
    s.clause("completes").expect("no step of the new plan is skipped", min(acted.values()), at_least=2)
    s.clause("effect-not-repeated").expect("each acts once under each plan", max(acted.values()), at_most=2)
    s.expect("the effects of both plans are reported", [each.executed for each in outcome.effects], equals=[True] * 4)


@check("runtime.crash-after-send")
def a_call_that_may_have_landed_is_not_made_again(s: Stage) -> None:
    run = given.started(s, tool_step("file", tool(s)))

    s.crash(lambda: s.work("runtime"), at=SEND.after)

    s.window("the tool was called, and no answer is stored", given.acts(s) == ["file"])
    dispatched = len(s.calls(effects.dispatch))
    with s.answer(INQUIRY, 503):
        for _ in range(2):
            given.outlast_leases(s)
            state = given.worked(s, run).state
            s.clause("waits").expect(
                "the run waits for reconciliation", state, equals=RunState.WAITING_FOR_RECONCILIATION
            )
    given.settled(s, run)
    s.clause("not-called-again").expect("the tool is not called again", len(s.calls(SEND)), equals=1)
    s.clause("not-called-again").expect(
        "nor is effects asked to call it", len(s.calls(effects.dispatch)), equals=dispatched
    )
    outcome = given.outcome(s, run)
    decisions = [decision.kind for each in given.steps(s, run) for decision in each.decisions]
    s.expect("the decision is recorded once", decisions, equals=[DecisionKind.RECONCILE])
    s.expect("the effect is reported", [each.executed for each in outcome.effects], equals=[True])


@check("runtime.repair-from-receipt", cases={"as it was": False, "with admission revoked": True})
def a_committed_admission_completes_its_step(s: Stage, revoked: bool) -> None:
    run = given.started(s, claim_step("claim"))

    s.crash(lambda: s.work("runtime"), at=commit("domain").after | call(domain.admit).after)

    receipts, attempt = s.items(domain.receipts(matter_id=run.matter_id)), given.step(s, run, "claim")
    done = attempt.state is StepState.ACCEPTED
    s.window_between("the admission has committed, and the checkpoint has not", first=bool(receipts), second=done)
    if revoked and receipts:
        deny(s, Action.ADMIT)
    run = given.settled(s, run)
    committed, receipts = receipts, s.items(domain.receipts(matter_id=run.matter_id))
    s.clause("one-admission").expect("there is one admission", len(receipts), equals=1)
    s.require("the step has been admitted", receipts)
    receipt, attempt = [*committed, *receipts][0], given.step(s, run, "claim")
    repaired = {
        "state": attempt.state,
        "step_run_id": attempt.id,
        "receipt_id": attempt.refs.admission_receipt_id,
        "version_id": (attempt.output or {}).get("version_id"),
    }
    matching = {"step_run_id": receipt.step_run_id, "receipt_id": receipt.id, "version_id": receipt.version_ids[0]}
    s.clause("completed-from-receipt").expect(
        "the step is completed from its receipt", repaired, equals={"state": StepState.ACCEPTED, **matching}
    )
    s.expect("the outcome names it", given.outcome(s, run).admission_receipt_ids, equals=[receipt.id])
