"""Whether the harness can see a module's commits. Only a module's checks know a valid write, so they are the probe."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from freezeproof._backend.deployment import BACKEND
from freezeproof._checks.outcomes import Unsupported
from freezeproof._checks.stage import Stage
from freezeproof._checks.trial import Trial
from freezeproof._engine.plan import Plan
from freezeproof._engine.schedule import first_tasks
from freezeproof._onramp.findings import Finding, fault, note, ok
from freezeproof_faults._boundaries.traps import Trap
from freezeproof_faults._workspace import Workspace
from freezeproof_faults.boundaries import At, Boundary

_MOST_PROBES = 4
_COMMITS = At("a commit of the backend", lambda boundary: boundary.exchange is None and boundary.process == BACKEND)
_HOOK = (
    'POST {"owner": "<module>", "phase": "before"} to FREEZEPROOF_COMMIT_HOOK_URL before each commit that changes '
    'rows, and the same with "after" once it is done. Wait for both answers.'
)
_RELAY = (
    "Keep the data in FREEZEPROOF_DATABASE_URL, and do not commit inside a procedure or a DO block: such a commit "
    "cannot be held."
)
_NOT_STORES = "If the file is no store, list it under `not_stores`."
_NAMING = "Set the connection's `application_name` to the module, or begin the names of its tables with it."


@dataclass
class _Seen:
    writes: dict[str, str] = field(default_factory=dict)
    """By module, an operation that wrote and succeeded."""
    unseen: set[str] = field(default_factory=set)
    commits: list[Boundary] = field(default_factory=list)


class _Probe(Trial):
    seen: _Seen

    @contextmanager
    def stage(self) -> Iterator[Stage]:
        with super().stage() as stage, stage._scene.deployment.traps.set(Trap(_COMMITS)) as trap:
            try:
                yield stage
            finally:
                self.seen.commits += trap.sprung
                for write in stage.acknowledged():
                    self.seen.writes.setdefault(write.call.operation.party, write.call.operation.id)


def examine_commits(plan: Plan, workspace: Workspace) -> Iterator[Finding]:
    assert plan.description
    seen, contracts = _Seen(), {each.name: each for pack in plan.wish.packs for each in pack.contracts}
    for module in plan.subject.claimed:
        if not any(each.writes and each.id in plan.description.operations for each in contracts[module].operations):
            yield note("commits", f"not tried, since {module} serves no write yet")
        elif module in seen.writes or not (obstacle := _probe(plan, workspace, module, seen)):
            yield _judge(plan, module, seen)
        elif isinstance(obstacle, Unsupported):
            yield note("commits", f"not tried, since the checks of {module} first need {obstacle.operation}")
        else:
            remedy = (
                "Fix that call; `freezeproof run` shows its steps. If the backend cannot reach the URLs that it is "
                f"given, set `advertised_host`, now {plan.subject.spec.advertised_host}, to its name for this "
                "machine's loopback."
            )
            yield fault("commits", f"no write of {module} succeeded: {obstacle}", remedy)


def _probe(plan: Plan, workspace: Workspace, module: str, seen: _Seen) -> Exception | None:
    """Run checks until the module has acknowledged a write. If it never does, return what was in the way."""
    wish, obstacles = plan.wish, []
    rows = sorted((row for row in plan.rows if row.module == module), key=lambda row: row.needs is not None)
    checks = [check for row in rows for check in plan.checks_of(row) if not check.searches and not check.own_cluster]
    for check in checks[:_MOST_PROBES]:
        probe = _Probe(first_tasks(check)[0], check, plan.subject, wish.packs, workspace, wish.grade, wish.seed)
        probe.seen = seen
        try:
            check.body(probe)
        except Exception as error:  # However the check ends, only its writes matter here.
            obstacles.append(error)
        seen.unseen |= probe.unseen_commits
        if module in seen.writes:
            return None
        if obstacles and not isinstance(obstacles[-1], Unsupported):
            return obstacles[-1]
    return obstacles[0] if obstacles else Unsupported("a write that they call")


def _judge(plan: Plan, module: str, seen: _Seen) -> Finding:
    on_postgres = plan.wish.needs_postgres
    phases = {each.phase for each in seen.commits if each.owner == module}
    if len(phases) == 2 and seen.unseen:
        missed = f"a commit to {', '.join(sorted(seen.unseen))} was not seen when it happened"
        return fault("commits", missed, _RELAY if on_postgres else f"{_HOOK} {_NOT_STORES}")
    if len(phases) == 2:
        return ok(
            "commits", f"those of {module} are seen {'in PostgreSQL' if on_postgres else 'through the commit hook'}"
        )
    if phases:
        return fault("commits", f"those of {module} are announced only {phases.pop()} they happen", _HOOK)
    if strangers := sorted({each.owner for each in seen.commits} - set(plan.subject.claimed)):
        remedy = _NAMING if on_postgres else f'Give "{module}" as the `owner` of each notice.'
        return fault("commits", f"those of {module} seem to go under the name {strangers[0]}", remedy)
    return fault(
        "commits", f"{seen.writes[module]} succeeded, and no commit was seen", _RELAY if on_postgres else _HOOK
    )
