"""Set-up for checks that need a capability. `drafting` gives one that is ready to invoke."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from freezeproof.checks import Stage
from freezeproof_contracts.capability import operations as capability
from freezeproof_contracts.capability.definition import ConformanceCase, Definition, Finding
from freezeproof_contracts.capability.operations import Move
from freezeproof_contracts.capability.records import (
    CONFIG_HASH,
    CapabilityInvocation,
    CapabilityRequirement,
    CapabilityVersion,
    ConformanceResult,
    EligibilityDecision,
    EligibilityState,
    Evidence,
    InvocationState,
    ProviderBinding,
)
from freezeproof_contracts.domain.records import Location, ObjectVersion
from freezeproof_contracts.effects import operations as effects
from freezeproof_contracts.effects.records import EffectClass, ToolOperation
from freezeproof_contracts.evaluation.runs import Subject
from freezeproof_contracts.ids import ReleaseEvidenceId
from freezeproof_contracts.model_gateway import operations as gateway
from freezeproof_contracts.model_gateway.records import QualificationState
from freezeproof_contracts.operations import Call, Role
from freezeproof_contracts.problems import Problem
from freezeproof_contracts.security import operations as security
from freezeproof_contracts.versions import V2
from freezeproof_contracts.world.providers import AskTool
from freezeproof_faults.world.providers import Providers, Recipe
from freezeproof_scenarios.domain import given as domain
from freezeproof_scenarios.evaluation import given as evaluation
from freezeproof_scenarios.model_gateway import given as models
from freezeproof_scenarios.security.given import allow_all

DRAFTING = "drafting"
MEMO = "memo"
"""The task class of `drafting`."""
PROVIDER = "scribe"
ROLE = "drafter"
QUESTION = {"question": "How much notice ends the lease?"}
OPEN = (InvocationState.CREATED, InvocationState.RUNNING)

_RENT = "The rent is due on the first day."
SUITE = [
    ConformanceCase(
        name="answers", input={"question": "When?"}, excerpts=[_RENT], model_answer=_RENT, expect=Finding.ANSWERED
    ),
    ConformanceCase(name="has nothing to go on", input={}, expect=Finding.INSUFFICIENT_EVIDENCE),
]


@dataclass(frozen=True)
class Offer:
    """An active version with an eligible binding."""

    version: CapabilityVersion
    binding: ProviderBinding
    eligibility: EligibilityDecision

    def requirement(self, **changes: Any) -> CapabilityRequirement:
        usual = {"task_class": MEMO, "allowed_side_effects": self.version.definition.side_effects}
        return CapabilityRequirement(capability=self.version.capability, **{**usual, **changes})


def drafting(
    s: Stage,
    name: str = DRAFTING,
    *,
    provider: str = PROVIDER,
    model: bool = True,
    tools: Sequence[str] = (),
    quality_floor: int = 80,
    **changes: Any,
) -> Offer:
    """A capability that has a model write a text, uses each of `tools` once, and cites all its evidence.

    It takes any input. The model and the tools are registered if they are not yet, so the tenant needs a policy first.
    Calling this again makes the next version, which deprecates the last. `changes` go to `definition`.
    """
    if model:
        drafting_model(s)
    version = active_version(s, name, **{"side_effects": list(tools), **changes})
    config = Recipe(role=ROLE if model else None, then=[tool_use(s, tool) for tool in tools])
    return offer(s, version, provider, quality_floor=quality_floor, config=config.model_dump(mode="json"))


def definition(**changes: Any) -> Definition:
    usual = {
        "meaning": 1,
        "purpose": "Draft a memo from evidence.",
        "task_classes": [MEMO],
        "input_schema": {"type": "object", "properties": {"question": {"type": "string"}}},
        "output_schema": {"type": "object", "required": ["text"], "properties": {"text": {"type": "string"}}},
        "suite": SUITE,
    }
    return Definition(**{**usual, **changes})


def draft(s: Stage, name: str = DRAFTING, **changes: Any) -> CapabilityVersion:
    return s.call(capability.draft_version(idempotency_key=s.key(), capability=name, definition=definition(**changes)))


def moved(s: Stage, version: CapabilityVersion, *moves: Move) -> CapabilityVersion:
    for move in moves:
        version = s.call(capability.move_version(version_id=version.id, move=move))
    return version


def active_version(s: Stage, name: str = DRAFTING, **changes: Any) -> CapabilityVersion:
    return moved(s, draft(s, name, **changes), Move.REGISTER, Move.ACTIVATE)


def binding(s: Stage, version: CapabilityVersion, provider: str = PROVIDER, **fields: Any) -> Call[ProviderBinding]:
    """The call that binds the version of the provider that is running; by default so that it needs no model."""
    running = s.world(Providers).provider(provider).version
    return capability.bind(
        idempotency_key=s.key(), version_id=version.id, provider=provider, provider_version=running
    ).but(**{"config": {"role": None}, **fields})


def examined(s: Stage, bound: ProviderBinding) -> ConformanceResult:
    return s.call(capability.run_conformance(idempotency_key=s.key(), binding_id=bound.id))


def deciding(s: Stage, bound: ProviderBinding, **fields: Any) -> Call[EligibilityDecision]:
    return capability.decide_eligibility(idempotency_key=s.key(), binding_id=bound.id, task_class=MEMO).but(**fields)


def measured(s: Stage, bound: ProviderBinding, of_another: str | None = None, **how: Any) -> ReleaseEvidenceId:
    """Evidence on the binding, or on a subject that differs from it in one field."""
    if s.speaks(V2) and s.call(security.epoch()).policy_version_id is None:
        allow_all(s)
    subject: dict[str, Any] = {
        "commit": "4f2a9c1",
        "capability_version": bound.version_id,
        "provider": bound.provider,
        "provider_version": bound.provider_version,
        "config_hash": CONFIG_HASH.of(bound) if s.speaks(V2) else None,
        **({of_another: "another"} if of_another else {}),
    }
    return evaluation.release_evidence(s, Subject(**subject), **{"task_class": MEMO, **how}).id


def offer(
    s: Stage, version: CapabilityVersion, provider: str = PROVIDER, *, quality_floor: int = 80, **fields: Any
) -> Offer:
    """Bind a provider, run the suite and make it eligible. `fields` go to `bind`.

    From contract 2.0 on, a floor above zero is first proved by an evaluation.
    """
    bound = s.call(binding(s, version, provider, **fields))
    examined(s, bound)
    proof = measured(s, bound) if quality_floor and s.speaks(V2) else None
    decision = s.call(deciding(s, bound, quality_floor=quality_floor, release_evidence_id=proof))
    s.expect("a sound provider becomes eligible", decision.state, equals=EligibilityState.ELIGIBLE, by="capability")
    return Offer(version, s.call(capability.binding(binding_id=bound.id)), decision)


def drafting_model(s: Stage) -> None:
    """Qualify a model for the role, unless there is one."""
    known = s.items(gateway.qualifications())
    if not any(ROLE in each.roles and each.state is QualificationState.QUALIFIED for each in known):
        models.model(s, "quill", roles=[ROLE])


def tool_use(s: Stage, tool: str) -> AskTool:
    """A provider's request for the tool's first operation. A tool that is not registered gets one write."""
    current = s.attempt(effects.tool(tool=tool))
    if isinstance(current, Problem):
        filing = ToolOperation(name="file", effect_class=EffectClass.NON_IDEMPOTENT_WRITE)
        current = s.call(effects.register_tool(tool=tool, version="1", operations=[filing]))
    return AskTool(type="tool", tool=tool, operation=current.operations[0].name, target="court", parameters={"n": 1})


def lease(s: Stage) -> ObjectVersion:
    """A document in a new matter."""
    return domain.document(s, domain.matter(s))


def evidence(document: ObjectVersion, words: str = domain.NOTICE_PERIOD, **fields: Any) -> Evidence:
    start = document.text.index(words)
    place = Location(start=start, end=start + len(words))
    return Evidence(**{"document_version_id": document.id, "location": place, "excerpt": words, **fields})


def invoking(s: Stage, offered: Offer, document: ObjectVersion, **changes: Any) -> Call[CapabilityInvocation]:
    """A command that asks a question on one piece of the document, with a budget if a model is used. It is not sent."""
    needs_budget = Recipe.model_validate(offered.binding.config).role and "budget_id" not in changes
    return capability.invoke(
        idempotency_key=s.key("invocation"),
        requirement=offered.requirement(),
        matter_id=document.matter_id,
        input=dict(QUESTION),
        evidence=[evidence(document)] if "evidence" not in changes else [],
        budget_id=models.budget(s) if needs_budget else None,
    ).but(**changes)


def witness(s: Stage) -> Stage:
    """A caller who may read invocations whatever the policy says."""
    return s.as_(roles=[Role.SERVICE]) if s.speaks(V2) else s


def reread(s: Stage, invocation: CapabilityInvocation) -> CapabilityInvocation:
    return witness(s).call(capability.invocation(invocation_id=invocation.id))


def stored(s: Stage, invoke: Call[CapabilityInvocation]) -> list[CapabilityInvocation]:
    """What there is under the command's key."""
    return witness(s).items(capability.invocations(idempotency_key=invoke.payload()["idempotency_key"]))


def ended(s: Stage, invocation: Call[CapabilityInvocation] | CapabilityInvocation) -> CapabilityInvocation:
    """The invocation once it has ended. The clock moves only if it has to wait."""
    begun = s.call(invocation) if isinstance(invocation, Call) else invocation
    if begun.state not in OPEN:
        return begun
    s.settle("capability", "model-gateway", "effects", until=lambda: reread(s, begun).state not in OPEN)
    return reread(s, begun)
