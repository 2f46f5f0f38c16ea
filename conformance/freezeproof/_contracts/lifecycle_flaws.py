"""Examines a lifecycle as a graph, and against its owner's operations."""

from collections.abc import Iterable, Iterator

from freezeproof._contracts.flaws import Examined, Flaw
from freezeproof._toml import suggestion
from freezeproof_contracts.lifecycles import Lifecycle, Transition
from freezeproof_contracts.modules import Contract
from freezeproof_contracts.operations import AnyOperation

_Paths = dict[str, tuple[str, ...]]


def paths_from(starts: Iterable[str], transitions: Iterable[Transition]) -> _Paths:
    """The shortest path to each state that these transitions reach."""
    paths: _Paths = {start: (str(start),) for start in starts}
    edges, waiting = list(transitions), list(paths)
    for state in waiting:
        for each in edges:
            if each.source == state and each.target not in paths:
                paths[each.target] = (*paths[state], arrow(each))
                waiting.append(each.target)
    return paths


def arrow(transition: Transition) -> str:
    return f"-{transition.event}-> {transition.target}"


def operation_of(event: str, lifecycle: Lifecycle, contract: Contract) -> AnyOperation | None:
    name = lifecycle.caused_by.get(event, None if event in (lifecycle.background or ()) else event)
    return next((each for each in contract.operations if each.name == name), None)


def examine_lifecycle(lifecycle: Lifecycle, contract: Contract) -> Examined:
    paths = paths_from([lifecycle.initial, *lifecycle.also_initial], lifecycle.transitions)
    found = Examined(f"{contract.name}: {lifecycle.name}")
    found.explored = f"{len(lifecycle.states)} states, {len(set(lifecycle.transitions))} transitions"
    # Nearest first, so that the first transition to show a flaw has the shortest path.
    nearest = sorted(lifecycle.transitions, key=lambda each: len(paths.get(each.source, lifecycle.states)))
    shown = {each: (*paths[each.source], arrow(each)) if each.source in paths else None for each in nearest}
    found.flaws += [*_declarations(lifecycle), *_states(lifecycle, paths)]
    for each, path in shown.items():
        if each.source in (lifecycle.final or ()) and each.target != each.source:
            found.flaws.append(Flaw("final state left", f"{each.source} is final, but {each.event} leaves it", path))
    if lifecycle.final is None:
        found.gaps.append("dead ends and ways out of a final state, since it does not say which states are `final`")
    strange = []
    for event in dict.fromkeys(each.event for each in nearest):
        own = [each for each in nearest if each.event == event]
        if operation := operation_of(event, lifecycle, contract):
            if not operation.writes and (moving := next((t for t in own if t.source != t.target), None)):
                what = f"{operation.id} is a read, but leads from {moving.source} to {moving.target}"
                found.flaws.append(Flaw("read that writes", what, shown[moving]))
        elif lifecycle.background is None and event not in lifecycle.caused_by:
            strange.append(event)
        elif event in lifecycle.caused_by or event not in (lifecycle.background or ()):
            name = lifecycle.caused_by.get(event, event)
            close = suggestion(name, [*(each.name for each in contract.operations), *(lifecycle.background or ())])
            what = f"{name} is no operation of {contract.name}, and no background event{close}"
            found.flaws.append(Flaw("unknown event", what, shown[own[0]]))
    if strange:
        found.gaps.append(f"the events {', '.join(strange)}, which are no operations, since it lists no `background`")
    return found


def _declarations(lifecycle: Lifecycle) -> Iterator[Flaw]:
    if lifecycle.field not in lifecycle.record.model_fields:
        yield Flaw("bad declaration", f"{lifecycle.record.__name__} has no field {lifecycle.field}")
    ends = (state for each in lifecycle.transitions for state in (each.source, each.target))
    for state in dict.fromkeys([*ends, *(lifecycle.final or ()), *lifecycle.also_initial]):
        if state not in lifecycle.states:
            yield Flaw("bad declaration", f"{state} is not one of its states")
    for event in (*(lifecycle.background or ()), *lifecycle.caused_by):
        if not any(each.event == event for each in lifecycle.transitions):
            yield Flaw("bad declaration", f"no transition has the event {event}")


def _states(lifecycle: Lifecycle, paths: _Paths) -> Iterator[Flaw]:
    for state in lifecycle.states:
        onward = paths_from([state], lifecycle.transitions).keys()
        if state not in paths:
            yield Flaw("unreachable state", f"no path leads from {lifecycle.initial} to {state}")
        elif lifecycle.final is None or state in lifecycle.final:
            continue
        elif len(onward) == 1:
            yield Flaw("dead end", f"{state} is not final, but nothing leaves it", paths[state])
        elif lifecycle.final and onward.isdisjoint(lifecycle.final):
            yield Flaw("no way to end", f"no final state can be reached from {state}", paths[state])
