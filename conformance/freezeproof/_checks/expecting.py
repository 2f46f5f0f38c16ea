"""The part of a stage that asserts."""

import copy
import sys
from collections.abc import Callable, Collection
from typing import Any, Literal, Self, TypeVar

from freezeproof._checks.calling import Calling
from freezeproof._checks.differences import differences, differing_parts, show
from freezeproof._checks.outcomes import Violated
from freezeproof._checks.wording import compared_by
from freezeproof._evidence.runs import Window, carries_on
from freezeproof_contracts.operations import Call, Operation
from freezeproof_contracts.problems import Cause, Problem
from freezeproof_contracts.values import Shape
from freezeproof_faults.errors import Blocked
from freezeproof_faults.messages import HttpReply

_Reply = TypeVar("_Reply", bound=Shape)
_UNSET: Any = object()
_MOST_CARRIED_ON = 2


class Expecting(Calling):
    def clause(self, *names: str) -> Self:
        """The same stage, whose assertions give the verdict of these clauses of the check's rows.

        The check goes on after one of them is violated, so that the later clauses are still judged.
        """
        known = self._scene.trial.clause_ids
        named = {name: [id for id in known if name in (id, id.rpartition("/")[2])] for name in names}
        if unknown := [name for name, ids in named.items() if not ids]:
            raise TypeError(f"no clause named {', '.join(unknown)}; this check has {', '.join(known) or 'none'}")
        other = copy.copy(self)
        other._clauses = tuple(id for ids in named.values() for id in ids)
        return other

    def not_applicable(self, why: str) -> None:
        """After `clause`: it asks nothing of this backend. Unless another run asserts it, it is shown so."""
        if not self._clauses:
            raise TypeError("say which clause does not apply: s.clause(name).not_applicable(why)")
        self._scene.trial.not_applicable |= dict.fromkeys(self._clauses, why)

    def expect(
        self,
        clause: str,
        seen: object,
        *,
        equals: object = _UNSET,
        differs_from: object = _UNSET,
        one_of: Collection[object] = _UNSET,
        at_least: Any = _UNSET,
        at_most: Any = _UNSET,
        by: str | None = None,
    ) -> None:
        """Assert something. With no comparison, `seen` must be True.

        `by` names the owner that enforces the clause, if that is not the row's own. When it is borrowed the clause is
        shown as assumed, and breaking it is BLOCKED.
        """
        tests: list[tuple[str, object, Callable[[], object]]] = [
            ("", equals, lambda: seen == equals),
            ("anything but ", differs_from, lambda: seen != differs_from),
            ("one of ", one_of, lambda: any(seen == each for each in one_of)),
            ("at least ", at_least, lambda: seen is not None and seen >= at_least),
            ("at most ", at_most, lambda: seen is not None and seen <= at_most),
        ]
        given = [test for test in tests if test[1] is not _UNSET]
        if not given and not isinstance(seen, bool):
            raise TypeError(f"`{clause}` compares {seen!r} with nothing; pass a bool, or equals=")
        follows = self._say(clause)
        for words, wanted, holds in given or [("", True, lambda: seen is True)]:
            if not holds():
                wanted_part, seen_part = (wanted, seen) if words else differing_parts(wanted, seen)
                fields = () if words else differences(wanted_part, seen_part)
                how = {"differences": fields, "follows": follows, "compared": compared_by(sys._getframe(1))}
                self._violate(clause, words + show(wanted_part), show(seen_part), by, **how)
                return
        self._held(clause, by)

    def refused(self, clause: str, call: Call[Any], cause: Cause, *others: Cause, by: str | None = None) -> Problem:
        """Assert that a call is refused, for one of these causes."""
        outcome = self.attempt(call)
        codes = [each.code for each in (cause, *others)]
        how = {"follows": self._say(clause), "compared": f"the reply to {call.operation.id}"}
        if not isinstance(outcome, Problem):
            self._violate(clause, f"a refusal: {' or '.join(codes)}", f"success: {show(outcome)}", by, **how)
            return Problem(title="The call succeeded", status=cause.status, code="not_refused")
        if outcome.code in codes:
            self._held(clause, by)
        else:
            how["compared"] = f"the code with which {call.operation.id} was refused"
            self._violate(clause, f"one of {show(codes)}", show(outcome.code), by, **how)
        return outcome

    def fits(self, clause: str, operation: Operation[..., _Reply], reply: HttpReply) -> _Reply | Problem:
        """Assert that what `send` returned is an answer that the operation's contract allows, and read it."""
        outcome = self._read(clause, operation, reply, self._node(operation.party), operation.party)
        self._scene.trial.held(clause, operation.party, self._clauses)
        return outcome

    def _say(self, clause: str) -> tuple[str, ...]:
        """Returns the sentence that came before these words."""
        scene = self._scene
        before = scene.sentence[: scene.sentence.index(clause)] if clause in scene.sentence else scene.sentence
        before = (*before[:1], *before[1:][-_MOST_CARRIED_ON:])
        scene.sentence = (*before, clause) if carries_on(clause) else (clause,)
        return before

    def _held(self, clause: str, by: str | None) -> None:
        self._scene.trial.held(clause, by, self._clauses)
        self._scene.deployment.history.record("clause", "check", f"passed: {clause}")

    def _violate(self, clause: str, expected: str, seen: str, by: str | None, **how: Any) -> None:
        error = self._scene.violated(clause, expected, seen, by, of=self._clauses, **how)
        if not (isinstance(error, Violated) and self._scene.trial.goes_on_after(error.violation)):
            raise error

    def require(self, condition: str, holds: object) -> None:
        """Establish the row's situation. If it did not come about, the check is BLOCKED: nothing was violated."""
        if not holds:
            raise Blocked(f"the check could not set up its situation: {condition}")
        self._scene.deployment.history.record("note", "check", f"established: {condition}")

    def window(self, text: str, inside: bool) -> bool:
        """After a restart, say whether the kill fell in the row's window. In some run it must have."""
        return self._window(text, "inside" if inside else "outside")

    def window_between(self, text: str, *, first: bool, second: bool) -> bool:
        """The same, for a window between two stored facts: say which of them exist.

        A backend that writes both in one commit has no such window. Kills on both sides of that commit then suffice.
        """
        return self._window(
            text, "outside" if second and not first else "late" if second else "inside" if first else "early"
        )

    def note(self, text: str) -> None:
        """Tell the reviewer something, beside the verdict."""
        self._scene.trial.notes.append(text)
        self.annotate(text)

    def annotate(self, text: str) -> None:
        """Put a line in the history."""
        self._scene.deployment.history.record("note", "check", text)

    def _window(self, text: str, side: Literal["inside", "outside", "early", "late"]) -> bool:
        self._scene.trial.window = Window(text=text, side=side, point=self._scene.point)
        self._scene.deployment.history.record("note", "check", f"the kill fell {side}: {text}")
        return side == "inside"
