"""A model reflects only when a trigger holds, and its advice can only hold a result back."""

import json

from freezeproof.checks import Stage, check
from freezeproof_contracts.effects.records import EffectClass
from freezeproof_contracts.model_gateway import operations as gateway
from freezeproof_contracts.runtime.assessments import ReflectionAdvice
from freezeproof_contracts.runtime.policies import JoinKind, JoinPolicy, ReflectionPolicy, Trigger
from freezeproof_contracts.runtime.records import (
    AgentRun,
    RunState,
    StepState,
)
from freezeproof_contracts.runtime.steps import (
    Selector,
    StepDefinition,
)
from freezeproof_faults.world.models import Models
from freezeproof_scenarios.domain import given as facts
from freezeproof_scenarios.effects import given as actions
from freezeproof_scenarios.effects.given import tool
from freezeproof_scenarios.model_gateway import given as models
from freezeproof_scenarios.runtime import given
from freezeproof_scenarios.runtime.given import (
    checked_step,
    delegated_step,
    interrupt_step,
    tool_step,
)


class _Critic:
    """Runs plans whose step `work` has a reflection policy."""

    def __init__(self, s: Stage) -> None:
        self.s, self.matter_id = s, facts.matter(s)
        models.model(s, roles=["critic"])

    def start(self, advice: ReflectionAdvice, *plan: StepDefinition) -> AgentRun:
        self.s.world(Models).script(text=json.dumps({"advice": advice, "reason": "So it seems."}))
        return given.worked(self.s, given.started(self.s, *plan, matter_id=self.matter_id))

    def expect(self, run: AgentRun, trigger: Trigger, clause: str, words: str, state: StepState) -> None:
        s = self.s
        attempt = [each for each in given.steps(s, run, "work") if each.evaluation][-1]
        requests = s.items(gateway.requests(step_run_id=attempt.id))
        asked = [{"id": each.id, "budget_id": each.budget_id} for each in requests]
        said = attempt.reflection
        s.clause("triggered").expect(
            f"{trigger} has a model asked, on the run's budget",
            {"triggers": said and said.triggers, "requests": asked},
            equals={
                "triggers": [trigger],
                "requests": [{"id": said and said.model_request_id, "budget_id": run.budget_id}],
            },
        )
        s.clause(clause).expect(words, attempt.state, equals=state)


def _on(*triggers: Trigger, role: str = "critic") -> ReflectionPolicy:
    return ReflectionPolicy(role=role, triggers=list(triggers or Trigger))


@check("runtime.reflection")
def a_model_reflects_only_on_a_trigger(s: Stage) -> None:
    critic, advice, work = _Critic(s), ReflectionAdvice, checked_step("work", reflection=_on())
    quiet = given.answered(s, critic.start(advice.ABSTAIN, work), "work")
    s.clause("only-on-trigger").expect(
        "with no trigger, no model is asked",
        {"state": quiet.state, "reflection": quiet.reflection, "calls": len(s.world(Models).completions())},
        equals={"state": StepState.ACCEPTED, "reflection": None, "calls": 0},
    )

    run = critic.start(advice.PROCEED, work)
    given.answered(s, run, "work", "")
    critic.expect(
        run, Trigger.CRITERIA_UNMET, "no-override", "advice accepts nothing that a rule refused", StepState.FAILED
    )

    lease = facts.document(s, critic.matter_id)
    cited = facts.citation(lease).model_dump(mode="json", exclude_none=True)
    run = critic.start(advice.ABSTAIN, work)
    given.answered(s, run, "work", conflicts=["The annex says thirty days."], citations=[cited])
    named = [each.sources for each in given.witness(s).items(gateway.requests(run_id=run.id))]
    s.clause("names-sources").expect("the request names what the output cites", named, equals=[[lease.id]])
    critic.expect(
        run, Trigger.EVIDENCE_CONFLICT, "advice-followed", "advice to abstain fails the step", StepState.FAILED
    )
    s.clause("advice-followed").expect("and the run abstains", given.settled(s, run).state, equals=RunState.ABSTAINED)

    run = critic.start(
        advice.REPLAN, work, interrupt_step("review", decision=True, inputs={"x": Selector(step="work")})
    )
    given.answered(s, run, "work")
    critic.expect(
        run, Trigger.KEY_DECISION, "advice-followed", "advice to replan stops the plan", StepState.REPLAN_REQUIRED
    )

    run = critic.start(advice.RETRY, delegated_step("other"), checked_step("work", 2, reflection=_on()))
    given.answered(s, run, "work")
    critic.expect(
        run, Trigger.FINAL_GATE, "advice-followed", "advice to retry brings another attempt", StepState.RETRYABLE
    )

    join = work.model_copy(update={"depends_on": ["a", "b"], "join_policy": JoinPolicy(kind=JoinKind.ANY_SUCCESS)})
    run = critic.start(advice.PROCEED, join, delegated_step("a"), delegated_step("b"))
    for name in ("a", "work"):
        given.answered(s, run, name)
    critic.expect(run, Trigger.PARTIAL_JOIN, "advice-followed", "advice to proceed lets it pass", StepState.ACCEPTED)


@check("runtime.reflection")
def advice_repeats_no_effect_and_silence_is_no_consent(s: Stage) -> None:
    critic, advice = _Critic(s), ReflectionAdvice
    run = critic.start(advice.ABSTAIN, checked_step("work", 3, reflection=_on(Trigger.REPEATED_FAILURE)))
    first = given.answered(s, run, "work", "")
    s.clause("only-on-trigger").expect("a trigger that is not listed asks no model", first.reflection, equals=None)
    s.require("the step has a second attempt", first.state is StepState.RETRYABLE)
    s.settle("runtime", until=lambda: given.states(s, run, "work").get(2) is StepState.RUNNING)
    given.answered(s, run, "work", "")
    critic.expect(run, Trigger.REPEATED_FAILURE, "advice-followed", "advice can end the retries", StepState.FAILED)

    risky = tool(s, effect_class=EffectClass.HIGH_RISK)
    run = critic.start(advice.RETRY, tool_step("work", risky, reflection=_on(), max_attempts=2))
    actions.approve(s, actions.listed(s, run_id=run.id)[0])
    s.settle(*given.WORKERS, until=lambda: given.steps(s, run)[0].evaluation)
    critic.expect(
        run, Trigger.HIGH_RISK, "no-override", "advice never has an effect tried again", StepState.REPLAN_REQUIRED
    )

    run = critic.start(advice.PROCEED, delegated_step("work", reflection=_on(role="nobody")))
    unadvised = given.answered(s, run, "work", conflicts=["The annex says thirty days."])
    s.clause("fails-closed").expect(
        "with no advice to be had, it needs a replan", unadvised.state, equals=StepState.REPLAN_REQUIRED
    )
