"""Holds the steps of a model to the lifecycles and operations of the contracts."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from freezeproof._contracts.flaws import Kind
from freezeproof._contracts.lifecycle_flaws import operation_of, paths_from
from freezeproof._search.model import Intent, Move, Step
from freezeproof_contracts.lifecycles import Lifecycle
from freezeproof_contracts.modules import Contract
from freezeproof_contracts.operations import AnyOperation
from freezeproof_contracts.versions import LATEST

Records = Mapping[str, tuple[Lifecycle, str | None]]
Complaint = tuple[Kind, str]


def key_of(lifecycle: Lifecycle) -> tuple[object, str]:
    """The same for every version of it."""
    return lifecycle.record, lifecycle.name


class Graph:
    """A lifecycle, made quick to ask, with the transitions that models have taken."""

    def __init__(self, lifecycle: Lifecycle, contract: Contract) -> None:
        self.lifecycle, self.name = lifecycle, f"{contract.name}: {lifecycle.name}"
        self.states = frozenset(lifecycle.states)
        self.operations = {t.event: operation_of(t.event, lifecycle, contract) for t in lifecycle.transitions}
        self.targets: dict[tuple[str, str], tuple[str, ...]] = {}
        for each in lifecycle.transitions:
            self.targets[each.source, each.event] = (*self.targets.get((each.source, each.event), ()), each.target)
        self.taken: set[tuple[str, str, str]] = set()
        self._reach: dict[object, Collection[str]] = {}

    def reach(self, starts: tuple[str, ...], events: tuple[str, ...]) -> Collection[str]:
        if (starts, events) not in self._reach:
            edges = (each for each in self.lifecycle.transitions if each.event in events)
            self._reach[starts, events] = paths_from(starts, edges)
        return self._reach[starts, events]


@dataclass(frozen=True)
class Aim:
    """An intent, with its defaults filled in."""

    intent: Intent
    event: str
    at: Mapping[str, tuple[Graph, str]]
    operation: AnyOperation | None

    def events(self, record: str) -> tuple[str, ...]:
        return (self.event, *(self.intent.then if record in self.at else self.intent.also))


class Judge:
    """One for each model."""

    def __init__(self, graphs: Iterable[Graph]) -> None:
        self._graphs = {key_of(each.lifecycle): each for each in graphs}
        self.followed: dict[str, None] = {}
        self.allowed: set[str] = set()
        """Each state and event at which some move succeeded."""

    def _graph(self, lifecycle: Lifecycle) -> Graph:
        if key_of(lifecycle) not in self._graphs:
            raise LookupError(f"no contract lists the lifecycle {lifecycle.name}")
        return self._graphs[key_of(lifecycle)]

    def standing(self, records: Records, *, at_first: bool) -> Iterator[Complaint]:
        for name, (lifecycle, state) in records.items():
            graph = self._graph(lifecycle)
            self.followed[lifecycle.name] = None
            if state is not None and state not in graph.states:
                yield "unknown state", f"{name} is {state}, which is no state of {lifecycle.name}"
            elif at_first and state and state not in graph.reach(_births(lifecycle), tuple(graph.operations)):
                yield "wrong target", f"{name} begins as {state}, which its lifecycle never reaches"

    def aim(self, intent: Intent, move: Move, records: Records) -> Aim:
        event = intent.event or move[0]
        names = intent.at
        if names is None:
            names = [name for name, (lifecycle, _) in records.items() if event in self._graph(lifecycle).operations]
        elif unknown := [name for name in names if name not in records]:
            raise LookupError(f"it is aimed at {unknown[0]}, which `lifecycle_states` does not name")
        graphs = {name: self._graph(records[name][0]) for name in names}
        operation = intent.operation or next(filter(None, (g.operations.get(event) for g in graphs.values())), None)
        at = {name: (graph, state) for name, graph in graphs.items() if (state := records[name][1]) is not None}
        return Aim(intent, event, at, operation)

    def refusal(self, aim: Aim, step: Step[Any]) -> Iterator[Complaint]:
        codes = " or ".join(cause.code for cause in step.refused)
        if aim.operation is None:
            yield "undeclared refusal", f"{aim.event} is refused as {codes}, but `intent_of` names no operation for it"
            return
        declared = {(cause.code, cause.status) for cause in aim.operation.refusals_at(LATEST)}
        for cause in step.refused:
            if (cause.code, cause.status) not in declared:
                yield "undeclared refusal", f"{aim.operation.id} does not declare {cause.code}"
        if step.covers and (where := self.allowing(aim)):  # A step that covers a pair blames the state.
            yield "wrongly refused", f"{where} is refused as {codes}, but the lifecycle allows it"

    def allowing(self, aim: Aim) -> str | None:
        """The event and the states that it meets, if every lifecycle that it is aimed at allows it."""
        if aim.at and all((state, aim.event) in graph.targets for graph, state in aim.at.values()):
            return f"{aim.event} on {' and '.join(f'{g.lifecycle.name} {state}' for g, state in aim.at.values())}"
        return None

    def success(self, aim: Aim, before: Records, after: Records) -> Iterator[Complaint]:
        if where := self.allowing(aim):
            self.allowed.add(where)
        for name, (graph, old) in aim.at.items():
            new, met = after[name][1] if name in after else None, f"{aim.event} on {graph.lifecycle.name} {old}"
            if targets := graph.targets.get((old, aim.event)):
                if new is None or new not in graph.reach(targets, tuple(aim.intent.then)):
                    yield "wrong target", f"{met} leads to {new}, but in the lifecycle to {' or '.join(targets)}"
                elif new in targets:
                    graph.taken.add((old, aim.event, new))
            elif aim.operation or new != old:  # What nobody calls cannot be refused, and leaves the record alone.
                yield "not refused", f"{met} succeeds, but the lifecycle has no such transition"
        yield from self.drift([aim], before, {name: each for name, each in after.items() if name not in aim.at})

    def drift(self, aims: Collection[Aim], before: Records, after: Records) -> Iterator[Complaint]:
        """Each record may have gone any part of the way that the events of these moves lead."""
        for name, (lifecycle, new) in after.items():
            old = before[name][1] if name in before else None
            if new is None or new == old:
                continue
            graph = self._graph(lifecycle)
            events = tuple(dict.fromkeys(event for aim in aims for event in aim.events(name)))
            fresh = old is None or any(name in aim.intent.makes for aim in aims)
            starts = (*([old] if old else ()), *(_births(lifecycle) if fresh else ()))
            if new not in graph.reach(starts, events):
                went = f"goes from {old} to {new}" if old else f"begins as {new}"
                yield "wrong target", f"{lifecycle.name} {went}, where {', '.join(events)} cannot take it"
            elif old and not fresh:
                direct = [event for event in events if new in graph.targets.get((old, event), ())]
                if len(direct) == 1:
                    graph.taken.add((old, direct[0], new))


def _births(lifecycle: Lifecycle) -> tuple[str, ...]:
    return (lifecycle.initial, *lifecycle.also_initial)
