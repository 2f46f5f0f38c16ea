"""The real calls from which sweeps and laws are made."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from freezeproof._checks.stage import Stage
from freezeproof._search.likeness import is_distinctive
from freezeproof_contracts.hashing import Algorithm
from freezeproof_contracts.operations import AnyOperation, Call
from freezeproof_contracts.problems import Cause, Problem
from freezeproof_contracts.versions import exists_at, includes
from freezeproof_faults.boundaries import At
from freezeproof_faults.messages import Exchange


@dataclass(frozen=True)
class Write:
    """A call that would succeed now, and how to see what it does."""

    call: Call[Any]
    records: Callable[[], object]
    """Reads the owner's records: shapes, in lists and in a dict by name."""
    principal: str | None = None
    elsewhere: Callable[[], object] = tuple
    """Reads the world's ledgers and other owners. Only how they end is compared."""
    waits_for: tuple[str, ...] = ()
    """The other owners whose background work finishes what it begins."""
    midway: Callable[[], bool] | None = None
    """For an operation that takes several steps, whether it stands at one that its contract allows."""
    ending: Callable[[], object] | None = None
    """Reads what must end the same, if a crash may rightly leave a trace in `records`, such as one more attempt."""
    starts_work: bool = False
    """Whether workers that cannot be paused may change the records before the call has been answered."""
    carry_on: Callable[[Any], object] = lambda reply: None
    """Given the reply, does what more it takes for the call's values to reach the world."""
    normalised: tuple[str, ...] = ()
    """The fields of the request whose text the contract lets the owner tidy, so that it need not come back as sent."""
    repeat_refused: tuple[Cause, ...] = ()
    """For a call with no key, the causes for which a repeat may be refused. Its reply is then not compared."""
    outage: At | None = None
    """The calls that one dead party, or all of its alternatives, would fail."""
    bystander: Callable[[], bool] | None = None
    """During that outage, begins work that needs none of those calls, and says whether it gets done."""


Situation = Callable[[Stage], Write]


@dataclass(frozen=True, kw_only=True)
class Failures:
    """What a module's work may come to when its calls fail."""

    work: Mapping[str, Situation] = field(default_factory=dict)
    """By name, richer work than the writes begin. Quick grade never leaves it out."""
    ending: Callable[[Stage, Write], object] | None = None
    """For a write with no `ending`, reads what must end the same in place of its `records`."""
    setback: Callable[[Stage, Write, Sequence[Exchange]], str | None] = lambda s, write, failed: None
    """Given the calls that failed, the name of the other ending at which the records stand, if the contract has one."""
    too_late: Callable[[Stage, Write, Problem], bool] = lambda s, write, refusal: False
    """For a write that an outage kept out, whether it is now rightly refused, since work has gone on meanwhile."""


@dataclass(frozen=True)
class Situations:
    """Those of one module."""

    module: str
    writes: Mapping[AnyOperation, Situation]
    populate: Callable[[Stage], object] | None = None
    """Gives a new tenant something for each read to find, and at least two records for each list."""
    failures: Failures | None = None
    forms: Mapping[AnyOperation, Sequence[Situation]] = field(default_factory=dict)

    def at(self, version: str) -> "Situations":
        """Without the operations that came later, and the situations that are marked with a later `since`."""
        work = self.failures.work if self.failures else {}
        return replace(
            self,
            writes={operation: each for operation, each in self.writes.items() if includes(version, operation.since)},
            failures=self.failures
            and replace(self.failures, work={name: each for name, each in work.items() if exists_at(version, each)}),
            forms={op: [each for each in forms if exists_at(version, each)] for op, forms in self.forms.items()},
        )


def set_up(stage: Stage, operation: AnyOperation, situation: Situation, purpose: str) -> tuple[Stage, Write]:
    """In a new tenant. The stage that is returned is that of the write's caller."""
    s = stage.as_(tenant=stage.key("tenant"))
    s.annotate(f"{operation.id}, {purpose}, in {s.tenant}")
    write = situation(s)
    if write.call.operation is not operation:
        raise TypeError(f"the situation for {operation.id} calls {write.call.operation.id}")
    return s.as_(write.principal), write


def labels_of(s: Stage) -> dict[str, str]:
    """For the names and ids that a tenant has had so far, labels that are the same for any tenant set up alike."""
    labels, counts = {s.tenant: "(the tenant)"}, Counter[str]()
    labels |= {name: f"(name {number})" for number, name in enumerate(s._scene.names[s.tenant], 1)}
    for call, reply in s._scene.answered[s.tenant]:
        if call.operation.writes and is_distinctive(id := getattr(reply, "id", None)) and id not in labels:
            counts[call.operation.id] += 1
            labels[str(id)] = f"(the id from {call.operation.id} #{counts[call.operation.id]})"
    return labels


def labels_for(s: Stage, call: Call[Any]) -> dict[str, str]:
    """Those, and one for each published hash of the call."""
    fields, labels = set(call.operation.request.model_fields), labels_of(s)
    for spec in s._scene.trial.contracts[call.operation.party].hashes:
        if fields.issuperset(spec.fields):
            labels |= {spec.of(call.request, each): f"(the call's {spec.name} hash)" for each in Algorithm}
    return labels
