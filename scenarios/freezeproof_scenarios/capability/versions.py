"""Versions, bindings and the conformance suite."""

import select
import socket
from functools import reduce
from typing import Any

from freezeproof.checks import Stage, check
from freezeproof_contracts.capability import operations as capability
from freezeproof_contracts.capability.definition import (
    MAX_SCHEMA_DEPTH,
    MAX_SCHEMA_NODES,
    MAX_SCHEMA_PATTERNS,
    SCHEMA_HASH,
    Compatibility,
    Guards,
)
from freezeproof_contracts.capability.operations import (
    BAD_DEFINITION,
    CAPABILITY_DRIFT,
    MAX_CHILDREN,
    NO_ELIGIBLE_PROVIDER,
    Move,
)
from freezeproof_contracts.capability.records import (
    Aspect,
    BindingState,
    EligibilityReason,
    EligibilityState,
    Failure,
    ProviderType,
    VersionState,
)
from freezeproof_contracts.problems import IMMUTABLE, KEY_CONFLICT, NOT_FOUND, ROLE_REQUIRED, UNAVAILABLE, WRONG_STATE
from freezeproof_contracts.runtime import operations as runtime
from freezeproof_contracts.runtime.records import RunState
from freezeproof_contracts.runtime.steps import CapabilityTask, InterruptTask, StepDefinition
from freezeproof_contracts.world.providers import AskModel, AskTool, Decline
from freezeproof_faults.world.models import Models
from freezeproof_faults.world.providers import Providers
from freezeproof_faults.world.tools import Tools
from freezeproof_scenarios._named_fields import expect_fields, fields_of
from freezeproof_scenarios.capability import given
from freezeproof_scenarios.capability.given import PROVIDER
from freezeproof_scenarios.capability.steps import (
    TOOL,
    TURN,
    answer,
    expect_failure,
    expect_success,
    standing,
    using,
    waiting,
)


@check("capability.version-immutable")
def a_change_takes_a_new_version(s: Stage) -> None:
    drafting = capability.draft_version(idempotency_key=s.key(), capability="review", definition=given.definition())
    first = s.call(drafting)
    expect_fields(s, "a version begins as a draft", first, capability="review", number=1, state=VersionState.DRAFT)
    changed = given.definition(meaning=2, output_schema={"type": "object", "required": ["风险"]})
    edit = capability.edit_version(version_id=first.id, definition=changed)
    s.as_(roles=[]).refused("only an administrator edits", edit, ROLE_REQUIRED)
    edited = s.call(edit)
    s.expect("a draft can be edited", edited.definition, equals=changed)
    s.expect("its hash follows", SCHEMA_HASH.matches(edited.output_schema_hash, {"schema": changed.output_schema}))
    s.expect("its key replays", s.call(drafting).id, equals=first.id)
    s.refused("but not with another definition", drafting.but(definition=changed), KEY_CONFLICT)

    active = given.moved(s, first, Move.REGISTER, Move.ACTIVATE)
    s.clause("edit-refused").refused(
        "an active version cannot be edited", edit.but(definition=given.definition()), IMMUTABLE
    )
    for part, value in {"purpose": "Review it.", "guards": Guards(min_citations=1), "side_effects": [TOOL]}.items():
        s.clause("edit-refused").refused(
            f"not even in its {part}", edit.but(definition=changed.model_copy(update={part: value})), IMMUTABLE
        )

    second = s.call(drafting.but(idempotency_key=s.key()))
    expect_fields(
        s.clause("needs-new-version"), "the change takes a new version", second, number=2, definition=given.definition()
    )
    s.expect("another capability counts from one", given.draft(s).number, equals=1)
    listed = s.items(capability.versions(capability="review", limit=1))
    s.clause("needs-new-version").expect("the active version is as it was", listed, equals=[active, second])


def _with_values(count: int) -> dict[str, Any]:
    return {"examples": list(range(count - 2))}  # The object and the array are values too.


def _with_patterns(count: int) -> dict[str, Any]:
    return {"pattern": "a", "patternProperties": {f"b{n}": True for n in range(count - 1)}}


def _deeper_than(levels: int) -> dict[str, Any]:
    """Deep only once its references are written out."""
    links = levels // 8 + 1
    definitions: dict[str, Any] = {f"d{links}": {}}
    for n in range(links):
        definitions[f"d{n}"] = reduce(lambda inner, _: {"items": inner}, range(8), _reference(f"d{n + 1}"))
    return {"$defs": definitions, **_reference("d0")}


def _reference(name: str) -> dict[str, Any]:
    return {"$ref": f"#/$defs/{name}"}


@check("capability.schema-mismatch")
def only_a_definition_that_can_be_enforced_is_stored(s: Stage) -> None:
    sound = given.draft(s, output_schema={"$ref": "#/$defs/memo", "$defs": {"memo": {"type": "object"}}})
    with socket.create_server(("127.0.0.1", 0)) as server:
        remote = {"$ref": f"http://127.0.0.1:{server.getsockname()[1]}/schema.json"}
        flaws: dict[str, dict[str, Any]] = {
            "a remote reference in the output schema": {"output_schema": remote},
            "a remote reference in the input schema": {"input_schema": {"properties": {"unused": remote}}},
            "a schema that refers to itself": {"output_schema": {"$defs": {"a": {"$ref": "#/$defs/a"}}}},
            "a schema with an id of its own": {"output_schema": {"$id": "urn:example:memo"}},
            "a reference to what is no definition": {"output_schema": {"items": {"$ref": "#/not"}, "not": False}},
            "a dynamic reference": {"output_schema": {"$dynamicRef": "#/$defs/a", "$defs": {"a": {}}}},
            "a recursive reference": {"output_schema": {"items": {"$recursiveRef": "#"}}},
            "a rule on unevaluated members": {"output_schema": {"unevaluatedProperties": False}},
            "a rule on unevaluated items": {"output_schema": {"allOf": [{"unevaluatedItems": False}]}},
            "a schema with too many values": {"output_schema": _with_values(MAX_SCHEMA_NODES + 1)},
            "a schema with too many patterns": {"output_schema": _with_patterns(MAX_SCHEMA_PATTERNS + 1)},
            "a schema that is too deep": {"output_schema": _deeper_than(MAX_SCHEMA_DEPTH)},
            "what is no schema": {"output_schema": {"type": "memo"}},
            "a suite that never expects a failure": {"suite": [given.SUITE[0]] * 2},
            "a suite that never expects an answer": {"suite": [given.SUITE[1]] * 2},
            "a case that misses the input schema": {"input_schema": {"required": ["question"]}},
        }
        for flaw, changes in flaws.items():
            bad = given.definition(**changes)
            drafting = capability.draft_version(idempotency_key=s.key(), capability=given.DRAFTING, definition=bad)
            s.clause("never-offered").refused(f"{flaw} is refused", drafting, BAD_DEFINITION)
            s.clause("never-offered").refused(
                "in an edit too", capability.edit_version(version_id=sound.id, definition=bad), BAD_DEFINITION
            )
        s.expect("nothing was fetched", not select.select([server], [], [], 0)[0])
    s.clause("never-offered").expect(
        "nothing was stored", s.items(capability.versions(capability=given.DRAFTING)), equals=[sound]
    )
    fullest = {"input_schema": _with_values(MAX_SCHEMA_NODES), "output_schema": _with_patterns(MAX_SCHEMA_PATTERNS)}
    expect_fields(
        s, "schemas at the bounds are stored", given.draft(s, given.DRAFTING, **fullest).definition, **fullest
    )


_UNSOUND: dict[str, tuple[list[Aspect], dict[str, Any]]] = {
    "misses the schema": ([Aspect.SCHEMA], {"answers": answer(60)}),
    "misses the protocol": ([Aspect.SCHEMA, Aspect.FAILURE_BEHAVIOUR], {"answers": {"type": "done"}}),
    "invents a citation": ([Aspect.SEMANTIC_GUARDS], {"answers": answer(cites=[1])}),
    "answers from nothing": ([Aspect.FAILURE_BEHAVIOUR], {"declines": False}),
    "never answers": ([Aspect.FAILURE_BEHAVIOUR], {"answers": Decline(type="unsupported_input", reason="No.")}),
    "runs another version": ([Aspect.FAILURE_BEHAVIOUR], {"version": "2"}),
    "asks for an undeclared tool": (
        [Aspect.SIDE_EFFECTS],
        {"answers": AskTool(type="tool", tool="mail", operation="send", target="client")},
    ),
    "never stops asking": (
        [Aspect.SIDE_EFFECTS, Aspect.FAILURE_BEHAVIOUR],
        {"answers": AskModel(type="model", role="drafter", prompt="Again.")},
    ),
}
"""What each provider does, and the aspects under which that may be filed."""


@check("capability.conformance-is-run")
def only_the_sound_provider_is_conformant(s: Stage) -> None:
    world, version = s.world(Providers), given.active_version(s, suite_version="2031-a", side_effects=[TOOL])
    recipe = {"role": given.ROLE, "then": [{"type": "tool", "tool": TOOL, "operation": "file", "target": "court"}]}
    stated: dict[str, Any] = {
        "provider_type": ProviderType.SERVICE,
        "skills": ["quote"],
        "config": recipe,
        "config_version": "7",
    }
    sound = s.call(given.binding(s, version, **stated))
    expect_fields(
        s,
        "a binding is as it was stated, and proves nothing",
        sound,
        **stated,
        version_id=version.id,
        conformance_profile="2031-a",
        state=BindingState.BOUND,
        conformance_result_id=None,
    )

    result = given.examined(s, sound)
    expect_fields(
        s.clause("only-sound-conformant"),
        "the sound one passes",
        result,
        binding_id=sound.id,
        suite_version="2031-a",
        passed=True,
    )
    s.expect("each case is evidence", [each.name for each in result.cases], equals=[each.name for each in given.SUITE])
    case = given.SUITE[0]
    seen = [fields_of(each.turn, "input", "excerpts", "results") for each in world.examined(PROVIDER)]
    played = {"input": case.input, "excerpts": case.excerpts, "results": [case.model_answer, "executed"]}
    s.clause("suite-calls-both").expect("it was called with one case", played, one_of=seen)
    s.clause("suite-calls-both").expect("and with the other", {"input": {}, "excerpts": [], "results": []}, one_of=seen)
    s.expect("the suite called no model or tool", s.calls("model-gateway") + s.calls("effects"), equals=[])
    s.expect("by any way", s.calls(Models) + s.calls(Tools), equals=[])
    now = s.call(capability.binding(binding_id=sound.id))
    expect_fields(
        s.clause("only-sound-conformant"),
        "it is conformant",
        now,
        state=BindingState.CONFORMANT,
        conformance_result_id=result.id,
    )
    s.expect("the result is kept", s.call(capability.conformance(conformance_result_id=result.id)), equals=result)

    for name, (aspects, behaviour) in _UNSOUND.items():
        unsound = s.call(given.binding(s, version, name))
        vars(world.provider(name)).update(behaviour)
        failed = given.examined(s, unsound)
        s.clause("suite-calls-both").expect(
            f"the suite calls one that {name}", len(world.examined(name)), at_least=2, at_most=MAX_CHILDREN + 2
        )
        broken = [aspect for aspect, kept in failed.aspects.items() if not kept]
        s.clause("only-sound-conformant").expect("and finds what is wrong", broken, one_of=[[each] for each in aspects])
        state = s.call(capability.binding(binding_id=unsound.id)).state
        s.clause("only-sound-conformant").expect(
            "only the sound one is conformant", state, equals=BindingState.NOT_CONFORMANT
        )


@check("capability.conformance-is-run")
def a_suite_that_could_not_run_has_no_result(s: Stage) -> None:
    bind = given.binding(s, given.active_version(s))
    bound = s.call(bind)
    s.expect("a binding's key replays", s.call(bind), equals=bound)
    s.refused("but not for another provider", bind.but(provider="other"), KEY_CONFLICT)
    run = capability.run_conformance(idempotency_key=s.key(), binding_id=bound.id)

    with s.answer(TURN, 503, skip=1):
        s.clause("only-sound-conformant").refused("half a suite is no result", run, UNAVAILABLE)

    now = s.call(capability.binding(binding_id=bound.id))
    expect_fields(
        s.clause("only-sound-conformant"),
        "it is awaited",
        now,
        state=BindingState.AWAITING_CONFORMANCE,
        conformance_result_id=None,
    )
    result = s.call(run)
    s.expect("it passes once the provider is back", result.passed)
    calls = len(s.calls(Providers))
    s.expect("a repeat gives that result", s.call(run), equals=result)
    s.expect("with no call", len(s.calls(Providers)), equals=calls)
    with s.answer(TURN, 503):
        s.refused("a later outage has no result either", run.but(idempotency_key=s.key()), UNAVAILABLE)
    s.expect("and changes nothing", s.call(capability.binding(binding_id=bound.id)).state, equals="conformant")


_SAME: dict[str, Any] = {"compatibility": Compatibility.SAME_MEANING, "guards": Guards(forbidden_phrases=["certainly"])}


@check("capability.upgrade-while-paused", cases={"compatible": True, "incompatible": False})
def a_waiting_run_resumes_or_replans(s: Stage, compatible: bool) -> None:
    lease = given.lease(s)
    old = given.drafting(s, model=False)
    task = CapabilityTask(
        capability=given.DRAFTING, task_class=given.MEMO, capability_version_id=old.version.id, input={**given.QUESTION}
    )
    plan = [
        StepDefinition(name="first", task=task),
        StepDefinition(name="pause", task=InterruptTask(prompt="Go on?"), depends_on=["first"]),
        StepDefinition(name="second", task=task, depends_on=["pause"]),
    ]
    run = s.call(runtime.start_run(idempotency_key=s.key(), matter_id=lease.matter_id, steps=plan))
    s.settle("runtime", "capability", until=lambda: s.items(runtime.interrupts(run_id=run.id)))
    interrupts, before = s.items(runtime.interrupts(run_id=run.id)), s.items(capability.invocations(run_id=run.id))
    s.require("the run waits, after one invocation", len(interrupts) == len(before) == 1)

    new = given.drafting(s, model=False, meaning=1 if compatible else 2, **_SAME)
    s.call(runtime.resume(idempotency_key=s.key(), interrupt_id=interrupts[0].id))
    s.settle("runtime", "capability")

    after = s.items(capability.invocations(run_id=run.id))
    s.clause("stays-explicable").expect(
        "what the run did still names the old version", after[0].version_id, equals=old.version.id
    )
    s.clause("stays-explicable").expect("and reads as it did", after[0], equals=before[0])
    replaced = s.call(capability.version(version_id=old.version.id))
    expect_fields(
        s.clause("stays-explicable"),
        "which still reads",
        replaced,
        definition=old.version.definition,
        state=VersionState.DEPRECATED,
    )
    served = [each.version_id for each in after[1:]]
    s.clause("resumes-or-replans").expect(
        "only a compatible version serves the old plan", served, equals=[new.version.id] if compatible else []
    )
    if compatible:
        s.clause("resumes-or-replans").expect(
            "the run resumes", s.call(runtime.run(run_id=run.id)).state, equals=RunState.COMPLETED, by="runtime"
        )
    else:
        decided = {each.kind for step in s.items(runtime.steps(run_id=run.id)) for each in step.decisions}
        s.clause("resumes-or-replans").expect("the run replans", decided, equals={"replan"}, by="runtime")


_SUCCESSORS: dict[str, dict[str, Any]] = {
    "compatible": {},
    "undeclared": {"compatibility": Compatibility.NONE},
    "other-meaning": {"meaning": 2},
    "other-input": {"input_schema": {"type": "object"}},
    "other-output": {"output_schema": {"type": "object"}},
}


@check("capability.upgrade-while-paused", cases=_SUCCESSORS)
def only_a_compatible_version_stands_in(s: Stage, difference: dict[str, Any]) -> None:
    lease = given.lease(s)
    old = given.drafting(s, model=False)
    pinned = old.requirement(version_id=old.version.id)
    done, still_open = given.ended(s, given.invoking(s, old, lease)), waiting(s, given.invoking(s, old, lease))

    new = given.drafting(s, model=False, **{**_SAME, **difference})

    again = given.invoking(s, old, lease, requirement=pinned)
    if difference:
        s.clause("resumes-or-replans").refused("a plan for the old version is told to replan", again, CAPABILITY_DRIFT)
        s.clause("resumes-or-replans").refused("and so is a use of its output", using(done), CAPABILITY_DRIFT)
        again = again.but(requirement=new.requirement(version_id=new.version.id))
    else:
        expect_success(s.clause("resumes-or-replans"), "the earlier result stands", done)
    expect_fields(
        s.clause("resumes-or-replans"),
        "the new version serves",
        given.ended(s, again),
        version_id=new.version.id,
        state="succeeded",
    )
    finished = given.ended(s, still_open)
    expect_fields(
        s.clause("stays-explicable"),
        "an open invocation keeps its version",
        finished,
        version_id=old.version.id,
        state="succeeded",
    )
    others = [given.draft(s, **{**_SAME, **difference}), given.active_version(s, "other", **{**_SAME, **difference})]
    for other in others:
        resolving = capability.resolve(requirement=new.requirement(version_id=other.id))
        s.clause("resumes-or-replans").refused(
            "it stands in for no later version, and no other capability",
            resolving,
            CAPABILITY_DRIFT,
            NO_ELIGIBLE_PROVIDER,
        )


@check("capability.provider-rollback")
def history_names_the_provider_that_served(s: Stage) -> None:
    lease, provider = given.lease(s), s.world(Providers).provider(PROVIDER)
    first = given.drafting(s, model=False)
    served = [given.ended(s, given.invoking(s, first, lease))]
    provider.version = "2"
    second = given.offer(s, first.version, supersedes_id=first.binding.id)
    served.append(given.ended(s, given.invoking(s, second, lease)))
    still_open = waiting(s, given.invoking(s, second, lease))

    replaced = s.call(given.deciding(s, first.binding))
    s.expect("of two reasons, the first is given", replaced.reason, equals=EligibilityReason.PROVIDER_CHANGED)

    provider.version = "1"
    rollback = given.binding(s, first.version, supersedes_id=second.binding.id)
    s.refused("a binding is replaced only once", rollback.but(supersedes_id=first.binding.id), WRONG_STATE)
    elsewhere = given.active_version(s, "other").id
    s.refused("and only within its version", rollback.but(version_id=elsewhere), WRONG_STATE, NOT_FOUND)
    third = s.call(rollback)

    expect_fields(s, "the rollback is a new binding", third, supersedes_id=second.binding.id, superseded=False)
    s.expect("the one rolled back says so", s.call(capability.binding(binding_id=second.binding.id)).superseded)
    s.expect("its eligibility is over", standing(s, second.eligibility), equals=EligibilityState.SUPERSEDED)
    s.refused("none is inherited", given.invoking(s, first, lease), NO_ELIGIBLE_PROVIDER)
    revived = s.call(given.deciding(s, first.binding))
    expect_fields(s, "or revived", revived, state="ineligible", reason=EligibilityReason.BINDING_SUPERSEDED)
    given.examined(s, third)
    s.call(given.deciding(s, third))
    expect_failure(
        s.clause("history-names-provider"),
        "an open invocation is not moved",
        given.ended(s, still_open),
        Failure.NO_LONGER_ELIGIBLE,
    )
    served.append(given.ended(s, given.invoking(s, first, lease)))

    for past, bound in zip(served, (first.binding, second.binding, third), strict=True):
        now, names = given.reread(s, past), fields_of(bound, "provider", "provider_version")
        expect_fields(
            s.clause("history-names-provider"),
            "each names the provider that served it",
            now,
            state="succeeded",
            binding_id=bound.id,
            **names,
        )
        s.clause("history-names-provider").expect("and reads as it did before", now, equals=past)
