"""Tenants that hold records, and a working call of each read about them."""

from dataclasses import dataclass

from freezeproof._checks.stage import Stage
from freezeproof._checks.trial import Trial
from freezeproof._laws.fields import KEY, fields_of, is_keyed, places, varied, with_key
from freezeproof._laws.reading import Read, is_list, reads_of
from freezeproof._search.situations import Situations, Write, set_up
from freezeproof_contracts.operations import AnyOperation


@dataclass(frozen=True)
class Found:
    s: Stage
    """The tenant for which it works."""
    read: Read


def reads_in(trial: Trial, module: str) -> list[AnyOperation]:
    """Lists first, since they show the ids that other reads need."""
    reads = [each for each in trial.contracts[module].operations if not each.writes]
    return sorted(reads, key=lambda each: not is_list(each))


def working_reads(trial: Trial, stage: Stage, situations: Situations) -> dict[AnyOperation, Found]:
    """For each read, the call that shows most. Where the module populates a tenant, every read must have one."""
    reads, found = reads_in(trial, situations.module), dict[AnyOperation, Found]()
    if situations.populate:
        s = stage.as_(tenant=stage.key("tenant"))
        s.annotate(f"records to read, in {s.tenant}")
        situations.populate(s)
        _look(s, reads, found)
    else:
        for operation, situation in situations.writes.items():
            s, write = set_up(stage, operation, situation, "for records to read")
            _crowd(s, write, {name for each in reads if is_list(each) for name in fields_of(each.request)})
            s.work(situations.module, *write.waits_for)
            write.records()
            _look(s, [each for each in reads if is_list(each) or each not in found], found)
    for operation in reads:
        if operation not in found:
            stage.require(f"{operation.id} answers for some record of the tenant", not situations.populate)
            trial.left_out[operation.id] = "no call of it succeeded; `populate` can give it a record to read"
    return found


def to_try(trial: Trial, found: dict[AnyOperation, Found]) -> dict[AnyOperation, Found]:
    return {operation: each for operation, each in found.items() if trial.only_operation in (None, operation.id)}


def _crowd(s: Stage, write: Write, filters: set[str]) -> None:
    """Make the write, and more like it that a filter would tell apart."""
    s.call(write.call)
    if is_keyed(write.call):
        others = [varied(write.call, each) for each in places(write.call.request) if each.name in filters - {KEY}]
        for call in filter(None, [write.call, *others, write.call]):
            s.attempt(with_key(call, s.key()))


def _look(s: Stage, reads: list[AnyOperation], found: dict[AnyOperation, Found]) -> None:
    for operation in [*reads, *reads]:
        if operation in found and found[operation].s is s:
            continue
        working = reads_of(s, operation)
        best = max(working, key=_size, default=None) if is_list(operation) else next(working, None)
        if best and (operation not in found or _size(best) > _size(found[operation].read)):
            found[operation] = Found(s, best)


def _size(read: Read) -> int:
    return len(read.reply.items) if is_list(read.call.operation) else 0
