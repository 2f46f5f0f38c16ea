"""Awkward values come back, hash and reach the world unchanged, or are refused. No two inputs pass for the same."""

import itertools
from collections.abc import Mapping
from typing import Any

from freezeproof._checks.trial import Trial
from freezeproof._evidence.runs import Grade
from freezeproof._laws.awkward import DELIMITERS, Awkward, awkward_values, near_twins
from freezeproof._laws.echoes import Echo, Echoes, Field
from freezeproof._laws.fields import KEY, Path, Place, changed, fields_of, is_keyed, with_key
from freezeproof._laws.forms import forms_of
from freezeproof._laws.keys import identity, input_fields, namespace_fields
from freezeproof._laws.law import Law
from freezeproof._laws.reading import calls_about, is_list
from freezeproof._search.situations import Situations
from freezeproof_contracts.hashing import Algorithm, HashSpec
from freezeproof_contracts.operations import AnyOperation

_LONGEST = {Grade.QUICK: 70_000, Grade.FREEZE: 1_000_000}


def _try(trial: Trial, situations: Situations) -> None:
    with trial.stage() as stage:
        stage.clause(*VALUES.clauses).not_applicable("no write takes such a value")
        marks = (f"mark{number}q" for number in itertools.count(1))
        for form in forms_of(trial, stage, situations):
            echoes = Echoes(stage, trial.contracts[form.operation.party], form.operation, form.situation)
            values, call = _Values(trial, echoes), echoes.write.call
            for place in form.places(call):
                for awkward in awkward_values(call, place, next(marks), longest=_LONGEST[trial.grade]):
                    values.try_value(place, awkward)
            values.try_shifted_delimiters()
            trial.tried[form.operation.id] = None


class _Values:
    """Of one operation."""

    def __init__(self, trial: Trial, echoes: Echoes) -> None:
        self._trial, self._echoes, self._thorough = trial, echoes, trial.grade is Grade.FREEZE
        operation = echoes.write.call.operation
        contract, self._name = trial.contracts[operation.party], operation.id
        self._input = input_fields(contract, operation) - namespace_fields(contract, operation)
        self._free: list[Place] = []
        """The places of its input that took any text."""
        self._names: set[Path] = set()
        """The places that name something which must exist."""
        self._lists = [each for each in contract.operations if is_list(each)]
        # Its own call shows which of the published hashes are of its request.
        specs = [each for each in contract.hashes if set(each.fields) <= set(fields_of(operation.request))]
        own = echoes.of({}) if specs else None
        self._hashes = [spec for spec in specs if own and _shows_hash(own, spec)]

    def try_value(self, place: Place, awkward: Awkward) -> None:
        if not (echo := self._send(place, awkward, awkward.value)):
            if place.path in self._names:
                self._trial.left_out[f"{self._name} {place}"] = "nothing was accepted under another name, to refer to"
            return
        s, name = echo.s.clause("values-unchanged"), f"{awkward.kind} in {place} of {self._name}"
        s.expect(f"{name} is accepted or refused", 200 if echo.accepted else echo.outcome.status, at_most=499)
        if not echo.accepted:
            self._try_in_other_ways(place, awkward)
            return
        for spec in self._hashes:
            s.expect(f"{name} is hashed as it was sent", {spec.name: _shows_hash(echo, spec)}, equals={spec.name: True})
        if place.path[0] in self._echoes.write.normalised:
            self._trial.left_out[f"{self._name} {place.path[0]}"] = "the contract lets the module normalise it"
            return
        if awkward.mark and isinstance(awkward.value, str) and is_keyed(echo.call):
            self._try_twins(place, awkward, echo)
        if awkward.mark and len(place.path) == 1 and place.kind is str:
            self._try_filters(place, awkward, echo)
        if copies := self._copies_that_must_be_exact(place, awkward, echo):
            wrong = {".".join(at): each[-1] for at, each in copies.items() if not _holds(each, awkward.value, awkward)}
            s.expect(f"{name} comes back and is passed on unchanged", wrong, equals=dict.fromkeys(wrong, awkward.value))

    def _send(self, place: Place, awkward: Awkward, value: object) -> Echo | None:
        if place.path in self._names:
            return self._echoes.of_a_new_name(place, awkward.sent(value))
        return self._echoes.of({place.path: awkward.sent(value)})

    def _plain(self, place: Place, awkward: Awkward) -> Echo | None:
        return self._send(place, awkward, awkward.plain)

    def _try_in_other_ways(self, place: Place, awkward: Awkward) -> None:
        """It was refused: for one of its parts, or because it names nothing."""
        if place.id_type or not (awkward.parts or (place.kind is int and awkward.value)):
            return
        if (plain := self._plain(place, awkward)) and plain.accepted:
            for part in awkward.parts:
                self.try_value(place, part)
        elif place.path not in self._names and isinstance(place.value, str | int):
            self._names.add(place.path)
            self.try_value(place, awkward)
        else:
            self._trial.left_out[f"{self._name} {place}"] = "no other value was accepted there, even a plain one"

    def _try_filters(self, place: Place, awkward: Awkward, echo: Echo) -> None:
        """A list that finds a record by a plain value of this field must find it by this one."""

        def count(operation: AnyOperation, of: Echo | None, value: object) -> int:
            about = (calls_about(operation, each) for each in (of.outcome, of.call.request)) if of else ()
            call = next(itertools.chain.from_iterable(about), None)
            asked = call and changed(call, {place.path: value})
            return len(getattr(of.s.attempt(asked), "items", ())) if of and asked else 0

        for each in (each for each in self._lists if place.name in fields_of(each.request)):
            found = count(each, echo, awkward.value)
            if found or count(each, self._plain(place, awkward), awkward.plain):
                clause = f"{each.id} finds what {self._name} stored with {awkward.kind} in {place}"
                echo.s.clause("values-unchanged").expect(clause, found, at_least=1)

    def _copies_that_must_be_exact(self, place: Place, awkward: Awkward, echo: Echo) -> dict[Field, list[Any]]:
        """A value may rightly be cut, redacted or set in other text. Where a plain one is not, this one must not be."""
        copies = _copies(echo, place, awkward)
        if copies and not self._thorough and all(_holds(each, awkward.value, awkward) for each in copies.values()):
            return copies
        plain = self._plain(place, awkward)
        fields = [at for at, each in _copies(plain, place, awkward).items() if _holds(each, awkward.plain, awkward)]
        # A field that is not there at all belongs to a step that this value rightly did not come to.
        there = {at: echo.seen.get(at) or (at[-1] == awkward.mark and at[:-1] in echo.seen and [None]) for at in fields}
        return {at: each for at, each in there.items() if each and not _holds(each, awkward.plain, awkward)}

    def _try_twins(self, place: Place, awkward: Awkward, echo: Echo) -> None:
        is_key, twins = place.path == (KEY,), list(near_twins(awkward.value).items())
        if not twins or not (is_key or place.path[0] in self._input):
            return
        if not is_key:
            self._free.append(place)
        for how, twin in twins:
            self._expect_another(echo, {place.path: awkward.sent(twin)}, f"{place} {how}", is_key=is_key)

    def try_shifted_delimiters(self) -> None:
        """Joined by any one delimiter, or by none, the two inputs would read alike."""
        texts = list({each.path: each for each in self._free if each.kind is str}.values())
        pairs = [(one, other) for one, other in itertools.pairwise(texts) if one.path[:-1] == other.path[:-1]]
        tail = "".join(f"b{each}" for each in DELIMITERS) + "b"
        for one, other in pairs if self._thorough else pairs[:1]:
            if (echo := self._echoes.of({one.path: "a", other.path: tail})) and echo.accepted:
                for delimiter in [*DELIMITERS, ""]:
                    moved, _, rest = tail.partition(delimiter) if delimiter else (tail[0], "", tail[1:])
                    shifted = {one.path: f"a{delimiter}{moved}", other.path: rest}
                    self._expect_another(echo, shifted, f"text moved from {other} to {one}")

    def _expect_another(self, echo: Echo, changes: Mapping[Path, object], how: str, *, is_key: bool = False) -> None:
        s, first = echo.s.clause("values-distinct"), identity(echo.outcome)
        if (twin := changed(echo.call, changes)) and (first or not is_key):
            outcome = s.attempt(twin)
            taken = type(outcome) is type(echo.outcome)
            if is_key:  # Some operations give one result under any key.
                taken = identity(outcome) == first and identity(s.attempt(with_key(echo.call, s.key()))) != first
            seen = "the first result" if taken else "another answer"
            s.expect(f"{self._name} with {how} does not pass for the same", seen, equals="another answer")


def _copies(echo: Echo | None, place: Place, awkward: Awkward) -> dict[Field, list[Any]]:
    """By field, the values that may be copies of one that was sent."""

    def is_copy(at: Field, value: object) -> bool:
        if awkward.mark is None:
            return at[-1:] == (place.name,)
        return at[-1:] == (awkward.mark,) or (isinstance(value, str) and awkward.mark in value.lower())

    found = {at: [each for each in values if is_copy(at, each)] for at, values in (echo.seen if echo else {}).items()}
    return {at: values for at, values in found.items() if values}


def _holds(values: list[Any], wanted: object, awkward: Awkward) -> bool:
    return any(awkward.same(each, wanted) for each in values)


def _shows_hash(echo: Echo, spec: HashSpec) -> bool:
    hashes = [spec.of(echo.call.request, each) for each in Algorithm]
    return any(each in hashes for values in echo.seen.values() for each in values)


VALUES = Law(
    name="values",
    clauses={
        "values-unchanged": "An awkward value in any field comes back, hashes and travels unchanged, or is refused",
        "values-distinct": "Keys and inputs that differ only slightly never pass for the same",
    },
    body=_try,
    filters_follow_writes=True,
)
