"""The runtime against a pure model: a run asks a person, then calls a tool that needs approval and gives no verdict."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from freezeproof.checks import Driver, Intent, Model, Move, Stage, Step, machine, pairs_of
from freezeproof_contracts.domain.records import Judgement
from freezeproof_contracts.effects import operations as effects
from freezeproof_contracts.effects.records import Method, Outcome, PreparedAction, RetrySafety
from freezeproof_contracts.lifecycles import Lifecycle
from freezeproof_contracts.operations import Call
from freezeproof_contracts.problems import IMMUTABLE, WRONG_STATE, Cause
from freezeproof_contracts.runtime import operations as runtime
from freezeproof_contracts.runtime.lifecycles import INTERRUPT, PLAN, RUN
from freezeproof_contracts.security import operations as security
from freezeproof_contracts.security.operations import NOT_AUTHORIZED
from freezeproof_contracts.security.records import Action
from freezeproof_contracts.security.records import Outcome as Verdict
from freezeproof_contracts.world.tools import Status
from freezeproof_faults.world.tools import Tools
from freezeproof_scenarios.domain.given import decision, matter
from freezeproof_scenarios.effects.given import tool
from freezeproof_scenarios.runtime import given
from freezeproof_scenarios.runtime.either import Either
from freezeproof_scenarios.security.given import allow_all, deny

_SHOWN = {
    "new": "created",
    "to ask": "running",
    "asked": "waiting_for_input",
    "to act": "running",
    "approval": "waiting_for_approval",
    "doubt": "waiting_for_reconciliation",
    "done": "completed",
}
_ENDS = {"cancelled": "cancelled", "declined": "abstained", "forbidden": "failed"}
_CALL_IS_OUT = ("approval", "doubt")
_MOST_PLANS = 8  # More than any example has the steps to make. It keeps the states finite.
_POLICY_MOVES = (("revoke",), ("restore",))  # Made while they are prepared, so no mishap can stop them.


@dataclass(frozen=True)
class Run:
    phase: str = "new"
    """A key of `_SHOWN`, or `idle` once a replan or a stop has left nothing under way."""
    plans: tuple[str, ...] = ("activated",)
    interrupt: str | None = None
    """The state of the latest."""
    stop: str | None = None
    answered: bool = False
    """Whether a person has given what the action waits for: the approval, or the finding."""
    revoked: bool = False
    lingers: bool = False
    """Whether it was cancelled with no call out, and no work has been done since. It need not have ended yet."""

    @property
    def halted(self) -> bool:
        return bool(self.stop) or self.plans[-1] == "draft"

    @property
    def shown(self) -> str:
        if self.halted and not self.stop:
            return "planning"
        return _ENDS[self.stop] if self.stop and self.phase == "idle" else _SHOWN[self.phase]

    def halt(self, **changes: Any) -> "Run":
        interrupt = "withdrawn" if self.interrupt == "open" else self.interrupt
        phase = self.phase if self.phase in _CALL_IS_OUT else "idle"
        return replace(self, **{"phase": phase, "interrupt": interrupt, **changes})

    def worked(self) -> "Run":
        if self.lingers:
            return replace(self, lingers=False)
        if self.phase in ("new", "to ask", "to act") and self.revoked:
            return self.halt(stop="forbidden")
        if self.phase in ("new", "to ask"):
            return replace(self, phase="asked", interrupt="open")
        if self.phase == "to act":
            return replace(self, phase="approval")
        if self.phase == "approval" and (self.halted or self.answered):
            return replace(self, phase="idle" if self.halted else "doubt", answered=False)
        if self.phase == "doubt" and self.answered:
            return replace(self, phase="idle" if self.halted else "done", answered=False)
        return self


class RuntimeModel(Model[Run]):
    initial = Run()
    # A created run has no interrupt that a resume could name. A run that is planning here has a draft, and it is
    # the draft that refuses a replan.
    pairs = (pairs_of(RUN) - {("created", "resume"), ("planning", "replan")}) | pairs_of(PLAN)

    def moves(self, state: Run) -> Sequence[Move]:
        replan = [("replan",)] if len(state.plans) < _MOST_PLANS else []
        moves: list[Move] = [("work",), *replan, ("cancel_run",), ("edit_plan", 0), ("edit_plan", -1)]
        moves += [("activate_plan", 0)]
        if state.shown != "planning" or state.phase == "idle":  # Two plans with calls out are left to the checks.
            moves += [("activate_plan", -1)]
        if state.interrupt:
            moves += [("resume", "accept"), ("resume", "reject")]
        if state.phase not in _CALL_IS_OUT:
            moves += [("restore",) if state.revoked else ("revoke",)]
        elif not state.answered and (state.phase == "doubt" or not state.halted):
            moves += [("approve",) if state.phase == "approval" else ("find",)]
        return moves

    def step(self, state: Run, move: Move) -> Step[Run]:
        event = move[0]
        if move in _POLICY_MOVES:
            return Step(replace(state, revoked=event == "revoke"))
        if event in ("approve", "find"):
            return Step(replace(state, answered=True))
        after = self._after(state, move)
        causes = (after,) if isinstance(after, Cause) else ()
        if state.revoked and event not in ("work", "cancel_run"):
            return Step(state, refused=(NOT_AUTHORIZED, *causes))
        covers = [] if event == "edit_plan" else [(state.shown, event)]
        covers += [(state.plans[move[1]], event)] if event.endswith("_plan") else []
        if event in ("replan", "edit_plan") and state.halted and causes == (WRONG_STATE,):
            # It is refused for a draft or a stop, whatever the lifecycle says of a state that is not final.
            covers = [pair for pair in covers if pair[0] in _ENDS.values()]
        if event == "replan" and state.plans[-1] == "draft" and not state.stop:
            covers += [("draft", "supersede")]
        elif event == "activate_plan" and isinstance(after, Run) and after != state:
            covers += [(earlier, "supersede") for earlier in state.plans[:-1]]
        return Step(state if isinstance(after, Cause) else after, refused=causes, covers=tuple(covers))

    def _after(self, state: Run, move: Move) -> Run | Cause:
        match move:
            case ("replan",):
                if state.halted or state.phase in ("new", "done"):
                    return WRONG_STATE
                return state.halt(plans=(*state.plans, "draft"))
            case ("edit_plan", which):
                return IMMUTABLE if state.plans[which] != "draft" else WRONG_STATE if state.stop else state
            case ("activate_plan", which):
                if state.plans[which] == "activated":
                    return state
                if state.plans[which] == "superseded" or state.stop:
                    return WRONG_STATE
                return replace(state, phase="to ask", plans=(*["superseded"] * (len(state.plans) - 1), "activated"))
            case ("resume", judgement):
                if state.interrupt != "open":
                    return WRONG_STATE
                answered = replace(state, phase="to act", interrupt="answered")
                return answered if judgement == "accept" else answered.halt(stop="declined")
            case ("cancel_run",):
                refused = state.phase == "done" or state.stop not in (None, "cancelled")
                lingers = state.lingers or not (state.stop or state.phase in ("new", *_CALL_IS_OUT))
                return WRONG_STATE if refused else state.halt(stop="cancelled", lingers=lingers)
        return state.worked()

    def view(self, state: Run) -> object:
        shown = Either(state.shown, "running", "waiting_for_input") if state.lingers else state.shown
        return {"run": shown, "plans": state.plans, "interrupt": state.interrupt, "stop_reason": state.stop}

    def repeatable(self, move: Move) -> bool:
        return move not in _POLICY_MOVES

    def interrupted(self, state: Run, move: Move) -> Collection[Run]:
        if move in _POLICY_MOVES:
            return [self.step(state, move).state]
        begun = [replace(state, phase="to ask")] if move == ("work",) and state.phase == "new" else []
        return [state, *begun, self.step(state, move).state]

    def lifecycle_states(self, state: Run) -> Mapping[str, tuple[Lifecycle, str | None]]:
        plans = {f"plan {number}": (PLAN, each) for number, each in enumerate(state.plans)}
        return {"run": (RUN, state.shown), "interrupt": (INTERRUPT, state.interrupt), **plans}

    def intent_of(self, state: Run, move: Move) -> Intent:
        if move[0] == "replan" and state.shown == "planning":  # The draft refuses it, and not the run's state.
            return Intent(operation=runtime.replan, at=())
        if move[0].endswith("_plan"):
            plan = f"plan {move[1] % len(state.plans)}"
            starts = move[0] == "activate_plan" and state.plans[move[1]] == "draft"
            return Intent(at=[plan, "run"] if starts else [plan], also=["supersede"])
        return Intent(also=["withdraw"], makes=["interrupt"] if move[0] == "work" else ())


class RuntimeDriver(Driver):
    def __init__(self, s: Stage) -> None:
        super().__init__(s)
        matter_id = matter(s)
        registry = tool(s, needs_approval=True, retry_safety=RetrySafety.MANUAL_ONLY, reconcile_by=Method.MANUAL)
        s.world(Tools).tool(registry.tool).answers = Status.ACCEPTED
        self.plan = [given.interrupt_step("ask", decision=True), given.tool_step("act", registry, depends_on=["ask"])]
        self.run = given.started(s, *self.plan, matter_id=matter_id)

    def prepare(self, move: Move) -> Call[Any] | Callable[[], object]:
        s, run = self.s, self.run
        match move:
            case ("replan",):
                return given.replanning(s, run, *self.plan)
            case ("edit_plan", which):
                return runtime.edit_plan(plan_version_id=given.plans(s, run)[which].id, steps=self.plan)
            case ("activate_plan", which):
                return runtime.activate_plan(plan_version_id=given.plans(s, run)[which].id)
            case ("resume", judgement):
                asked = s.items(runtime.interrupts(run_id=run.id))[-1]
                decided = decision(s, run.matter_id, asked.proposal or "", Judgement(judgement))
                return runtime.resume(idempotency_key=s.key(), interrupt_id=asked.id, human_decision_id=decided.id)
            case ("cancel_run",):
                return runtime.cancel_run(run_id=run.id)
            case ("revoke",):
                deny(s, Action.RUN)
                return lambda: None
            case ("restore",):
                allow_all(s)
                return lambda: None
            case ("approve",):
                approval_id = self._action().approval_id
                assert approval_id
                grant = security.decide_approval(
                    idempotency_key=s.key(), approval_id=approval_id, outcome=Verdict.ALLOW
                )
                return lambda: s.as_("approver").call(grant)
            case ("find",):
                s.settle("effects")
                return effects.record_finding(
                    idempotency_key=s.key(), action_id=self._action().id, outcome=Outcome.EXECUTED, evidence="Seen."
                )
        return self._work

    def _action(self) -> PreparedAction:
        return self.s.items(effects.actions(run_id=self.run.id))[-1]

    def _work(self) -> None:
        given.outlast_leases(self.s)
        self.s.work("runtime")

    def observe(self) -> object:
        s = self.s
        run, interrupts = given.reread(s, self.run), s.items(runtime.interrupts(run_id=self.run.id))
        plans = tuple(each.status for each in given.plans(s, run))
        calls = [each.call.action_id for each in s.world(Tools).received()]
        s.expect("the tool is called at most once for each plan", len(calls), at_most=min(len(plans), len(set(calls))))
        interrupt = interrupts[-1].state if interrupts else None
        return {"run": run.state, "plans": plans, "interrupt": interrupt, "stop_reason": run.stop_reason}


runtime_agrees_with_its_model = machine("runtime.model", RuntimeModel(), RuntimeDriver)
