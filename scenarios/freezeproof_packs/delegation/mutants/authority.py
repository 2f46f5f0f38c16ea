"""Mistakes about who may do what, and in whose name."""

from types import SimpleNamespace
from typing import Any

from freezeproof_contracts.problems import Refusal
from freezeproof_mutants import Original, mutant
from freezeproof_packs.delegation.contracts.engines import Offer
from freezeproof_packs.delegation.contracts.operations import Assign
from freezeproof_packs.delegation.contracts.records import Action, Binding, Origin, State, Task
from freezeproof_packs.delegation.reference import callers, executions, instructions, rules, service
from freezeproof_packs.delegation.reference.processes import Ending
from freezeproof_packs.delegation.reference.rules import Post, Rights
from freezeproof_packs.delegation.reference.store import TEAM, EntryRow, ExecutionRow, GrantRow, MemberRow, TaskRow
from freezeproof_reference.kit import Context, Unit


@mutant(
    "delegation.identity-outlives-bindings/history-unchanged",
    replaces=service.replace_binding,
    violates="its history keeps every earlier one",
)
def history_keeps_only_the_last_binding(original: Original, db: Unit, member: MemberRow, binding: Binding) -> None:
    """A member remembers its previous binding, and none before it."""
    member.history = []
    original(db, member, binding)


@mutant(
    "delegation.identity-outlives-bindings/knowledge-unchanged",
    replaces=service.replace_binding,
    violates="knowledge is unchanged",
)
def new_engine_clears_the_memory(original: Original, db: Unit, member: MemberRow, binding: Binding) -> None:
    """Personal knowledge is taken to be the engine's session, and goes when the engine changes."""
    for entry in db.all(EntryRow, member_id=member.id) if binding.engine != member.engine else ():
        db.session.delete(entry)
    original(db, member, binding)


@mutant(
    "delegation.attribution-is-fixed/reads-as-it-began",
    replaces=service.replace_binding,
    violates="the execution reads as it began",
)
def rebinding_rewrites_running_work(original: Original, db: Unit, member: MemberRow, binding: Binding) -> None:
    """A running execution shows its member's present model."""
    original(db, member, binding)
    for execution in db.all(ExecutionRow, member_id=member.id, state=State.RUNNING):
        execution.model = binding.model


@mutant(
    "delegation.attribution-is-fixed/false-origin-refused",
    replaces=rules.require_true_origin,
    violates="a worker that claims to be the user is refused",
)
def worker_may_speak_for_the_user(original: Original, post: Post | None, claimed: Origin) -> None:
    """A worker acts on the user's behalf, so its claim to be the user is let through."""
    if post is None:
        original(post, claimed)


@mutant(
    "delegation.no-silent-substitution/typed-error",
    "delegation.no-silent-substitution/nothing-in-its-place",
    replaces=rules.available,
    violates="a dispatch gets a typed error while what is bound is unavailable",
)
def missing_model_falls_back(original: Original, binding: Binding, offer: Offer) -> Any:
    """The engine's first model stands in for one that it lacks."""
    model = binding.model if binding.model in offer.models else offer.models[0]
    return original(binding.model_copy(update={"model": model}), offer)


@mutant(
    "delegation.no-silent-substitution/typed-error",
    "delegation.no-silent-substitution/nothing-in-its-place",
    replaces=rules.available,
    violates="a dispatch gets a typed error while what is bound is unavailable",
)
def missing_tool_falls_back(original: Original, binding: Binding, offer: Offer) -> Any:
    """The engine's first tool stands in for one that it lacks."""
    tool = binding.tool if binding.tool in offer.tools else offer.tools[0]
    return original(binding.model_copy(update={"tool": tool}), offer)


@mutant(
    "delegation.no-silent-substitution/typed-error",
    replaces=executions.failed_with,
    violates="it fails with the typed error",
)
def failure_loses_its_cause(original: Original, code: object) -> Ending:
    """A model that goes away in the middle of the work is reported as a dead worker."""
    return Ending(State.FAILED, failure="worker_died")


@mutant(
    "delegation.grants-only-narrow/allowed-or-refused",
    replaces=service.bounding_grant,
    violates="each operation is allowed or refused as the model says",
)
def child_is_held_only_to_the_root(original: Original, db: Unit, parent_id: str) -> GrantRow:
    """A grant is compared with the first of its chain, so a grandchild regains what its parent gave up."""
    grant: GrantRow = original(db, parent_id)
    while grant.parent_id:
        grant = original(db, grant.parent_id)
    return grant


@mutant(
    "delegation.grants-only-narrow/child-within-parent",
    replaces=rules.require_within,
    violates="a child has no resource that its parent lacks",
)
def resources_may_widen(original: Original, parent: Rights, child: Rights) -> None:
    """Actions are compared with the parent's, but resources are not."""
    original(parent, SimpleNamespace(actions=child.actions, resources=()))


@mutant(
    "delegation.grants-only-narrow/no-owner-rights",
    replaces=rules.require_owner,
    violates="no worker has the owner's rights",
)
def coordinator_counts_as_the_owner(original: Original, post: Post | None) -> None:
    """Whoever may dispatch may also manage the team."""
    if not (post and Action.DISPATCH in post.grant.actions):
        original(post)


@mutant(
    "delegation.grants-only-narrow/agrees-with-model",
    "delegation.grants-only-narrow/refusal-recorded",
    replaces=callers.record_refusal,
    violates="the backend agrees with the model at each step",
)
def refused_grants_leave_no_record(
    original: Original, ctx: Context, attempted: str, key: str | None, refusal: Refusal
) -> None:
    """The record of a refused grant is rolled back with it."""
    if attempted != "grant":
        original(ctx, attempted, key, refusal)


@mutant(
    "delegation.remote-needs-a-grant/remote-receives-nothing",
    replaces=instructions.require_leave,
    violates="the remote receives nothing",
)
def any_write_includes_a_push(original: Original, post: Post, verb: str) -> None:
    """Leave to write in the worktree is taken for leave to write to the remote."""
    original(post, "write_file" if verb == "push" else verb)


@mutant(
    "delegation.remote-needs-a-grant/remote-receives-nothing",
    replaces=instructions.follow,
    violates="the remote receives nothing",
)
def push_is_judged_afterwards(original: Original, ctx: Context, home: Any, instruction: Any) -> Any:
    """The push is refused and the refusal recorded, but only after the remote has had it."""
    if instruction.do == "push":
        with ctx.read() as db:
            post = callers.post_of(ctx, db)
        assert post
        instructions.reach_remote(ctx, home, post, "push")
    return original(ctx, home, instruction)


@mutant(
    "delegation.identity-outlives-bindings/identities-unchanged",
    replaces=service.replace_binding,
    violates="it is the same member",
)
def a_member_is_named_for_its_role(original: Original, db: Unit, member: MemberRow, binding: Binding) -> None:
    """The role is taken for who the member is, so a new role renames it."""
    original(db, member, binding)
    member.name = binding.role


@mutant(
    "delegation.identity-outlives-bindings/identities-unchanged",
    replaces=service.assign,
    violates="nothing else of the task changes",
)
def new_assignees_get_a_new_worktree(original: Original, ctx: Context, request: Assign) -> Task:
    """A worktree is taken to belong to the members, so the work so far is left behind."""
    original(ctx, request)
    with ctx.write(TEAM) as db:
        task = db.get(TaskRow, request.task_id)
        task.work_location += "-shared"
    return Task.model_validate(task)
