"""Explores a pure model breadth first, so that each flaw is met by a shortest path."""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import replace
from itertools import product
from typing import Any

from freezeproof._contracts.counters import Counters
from freezeproof._contracts.flaws import Examined, Flaw
from freezeproof._contracts.step_flaws import Aim, Complaint, Judge, Records
from freezeproof._search.model import Model, Move, Pair, Step
from freezeproof._search.walk import spoken

_Path = tuple[str, ...]
_Ends = dict[Hashable, str]
"""The states that follow one, each with the words for how."""


def examine_model(name: str, model: Model[Any], judge: Judge, most_states: int) -> Examined:
    return _Exploration(Examined(name), model, judge, most_states).run()


class _Exploration:
    def __init__(self, found: Examined, model: Model[Any], judge: Judge, most_states: int) -> None:
        self.found, self.model, self.judge, self.most_states = found, model, judge, most_states
        hooks = ("lifecycle_states", "intent_of")
        self.tied = any(getattr(type(model), each) is not getattr(Model, each) for each in hooks)
        self.counters = Counters(model.only_counted)
        self.steps = self.mishaps = 0
        self.raised = False
        self.covered: set[Pair] = set()
        self.flaws: dict[Complaint, _Path | None] = {}
        self.refused: dict[str, _Path] = {}
        """Where a move was first refused although its lifecycles allow it."""
        self.moved: dict[Hashable, tuple[dict[Move, Aim], _Ends]] = {}

    def run(self) -> Examined:
        found = self.found
        try:
            self.explore()
        except Exception as error:
            self.blame(error, ())
        found.explored = f"{len(self.moved)} states, {self.steps} steps, {self.mishaps} kills and overlaps"
        if self.model.only_counted:
            found.explored += f", for any {' and '.join(self.model.only_counted)}"
        if self.tied:
            found.explored += f"; follows {', '.join(self.judge.followed) or 'no lifecycle'}"
        else:
            found.gaps.append("its agreement with the contract, since it has no `lifecycle_states` or `intent_of`")
        if self.raised:
            found.gaps.append("whatever lies beyond the places where it raises")
        found.flaws = [Flaw(kind, what, path) for (kind, what), path in self.flaws.items()]
        return found

    def explore(self) -> None:
        """Tours are planned without mishaps, so the promised pairs must be reached without them."""
        pairs, bound = set(self.model.pairs), f"it stopped at the bound of {self.most_states} states"
        if (depth := self.search(self.moves)) is not None:
            gap = f"paths of more than {depth} moves, and all kills and overlaps: {bound}"
            missing = len(pairs - self.covered)
            self.found.gaps.append(gap + (f", with {missing} promised pairs not yet reached" if missing else ""))
            return
        for state, event in () if self.raised else sorted(pairs - self.covered):
            self.flaws["unreachable pair", f"it promises {event} in {state}, and no path covers that"] = None
        if (depth := self.search(lambda state, path: self.harms(state, path) | self.moves(state, path))) is not None:
            self.found.gaps.append(f"paths of more than {depth} moves that have a kill or an overlap: {bound}")
        elif not self.raised:
            for where, path in self.refused.items():
                told = any(kind == "wrongly refused" and what.startswith(f"{where} is") for kind, what in self.flaws)
                if where not in self.judge.allowed and not told:
                    self.flaws["wrongly refused", f"{where} is always refused, but the lifecycle allows it"] = path

    def search(self, following: Callable[[Any, _Path], _Ends]) -> int | None:
        """None if it saw every state, and otherwise the length up to which it saw every path."""
        paths: dict[Hashable, _Path] = {self.counters.folded(self.model.initial): ()}
        waiting = list(paths)
        for done, state in enumerate(waiting):
            if done == self.most_states:
                return len(paths[state])
            for end, how in following(state, paths[state]).items():
                if end not in paths:
                    paths[end] = (*paths[state], how)
                    waiting.append(end)
        return None

    def moves(self, folded: Any, path: _Path) -> _Ends:
        if folded in self.moved:
            return self.moved[folded][1]
        model, state = self.model, self.counters.opened(folded)
        aims, ends = self.moved[folded] = {}, {}
        try:
            model.view(state)
            records, moves = model.lifecycle_states(state), list(model.moves(state))
            self.note(self.judge.standing(records, at_first=not path), path)
        except Exception as error:
            self.blame(error, path)
            return ends
        for move in moves:
            self.steps += 1
            here = (*path, repr(move))
            try:
                here = (*path, spoken(move))
                step, aim = model.step(state, move), self.judge.aim(model.intent_of(state, move), move, records)
                model.repeatable(move), model.stride(move)  # A run would call these too.
                self.covered.update(step.covers)
                ends.setdefault(self.counters.folded(step.state), here[-1])
                self.note(self.complaints(folded, records, aim, step), here)
                if step.refused and (where := self.judge.allowing(aim)):
                    self.refused.setdefault(where, here)
                aims[move] = aim
            except Exception as error:
                self.blame(error, here)
        return ends

    def complaints(self, folded: Any, before: Records, aim: Aim, step: Step[Any]) -> Iterator[Complaint]:
        after = self.model.lifecycle_states(step.state)
        if not step.refused:
            yield from self.judge.success(aim, before, after)
        elif self.tied:
            yield from self.judge.refusal(aim, step)
            yield from self.judge.drift([aim], before, after)
        # The outcome of a call that is refused with a status of 500 or more is unknown.
        if (firm := [cause.code for cause in step.refused if cause.status < 500]) and self.changes(folded, step):
            yield "refusal changes state", f"{aim.event} is refused as {' or '.join(firm)}, and changes the state"
        if aim.operation and not aim.operation.writes and self.changes(folded, step):
            yield "read that writes", f"{aim.operation.id} is a read, but changes the state"

    def changes(self, folded: Any, step: Step[Any]) -> bool:
        end, spared = self.counters.folded(step.state), self.model.changed_by_refusals
        if spared:
            end = replace(end, **{name: getattr(folded, name) for name in spared})
        return end != folded or any(name not in spared for name in self.counters.changed(step.state))

    def harms(self, folded: Any, path: _Path) -> _Ends:
        """Where a kill, or two moves at once, may leave the backend."""
        self.moves(folded, path)
        model, state, aims, ends = self.model, self.counters.opened(folded), self.moved[folded][0], _Ends()
        records = model.lifecycle_states(state) if aims else {}
        for first, second in product(aims, [None, *aims]):
            try:
                left = model.overlapped(state, first, second) if second else model.interrupted(state, first)
                self.mishaps += bool(left)
                whole = None if second else model.step(state, first).state
                judged = (folded,) if second else (folded, self.counters.folded(whole))
                for key, end in {self.counters.folded(end): end for end in left}.items():
                    if key in judged:
                        continue
                    how, made = _harmed(first, second), [aims[first], aims[second or first]]
                    midway = model.lifecycle_states(end)
                    self.note(self.judge.drift(made, records, midway), (*path, how))
                    if second or not model.repeatable(first):
                        ends.setdefault(key, how)
                    else:  # A run sends it again at once, and it must then end as an unbroken one does.
                        after = model.lifecycle_states(whole)
                        self.note(self.judge.drift(made, midway, after), (*path, f"{how} and repeated"))
            except Exception as error:
                self.blame(error, (*path, _harmed(first, second)))
        return ends

    def note(self, complaints: Iterator[Complaint], path: _Path) -> None:
        for each in complaints:
            self.flaws.setdefault(each, path)

    def blame(self, error: Exception, path: _Path) -> None:
        """Once for each line that raises, since a message may differ from state to state."""
        last = error.__traceback__
        while last and last.tb_next:
            last = last.tb_next
        place = f", in {last.tb_frame.f_code.co_name}, line {last.tb_lineno}" if last else ""
        if not any(kind == "model raises" and what.endswith(place) for kind, what in self.flaws):
            self.flaws["model raises", f"{type(error).__name__}: {error}{place}"] = path
        self.raised = True


def _harmed(first: Move, second: Move | None) -> str:
    return f"{spoken(first)} overlapping {spoken(second)}" if second else f"{spoken(first)} killed"
