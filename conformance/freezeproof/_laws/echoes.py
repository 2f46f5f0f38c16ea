"""Sends one write again and again with other values, and gathers all that each sending newly shows."""

import itertools
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from freezeproof._checks.stage import Stage
from freezeproof._laws.fields import Path, Place, all_places, changed, is_keyed, places, with_key
from freezeproof._laws.keys import identity
from freezeproof._laws.reading import calls_about, is_list
from freezeproof._laws.renaming import renamed
from freezeproof._search.situations import Situation, Write, set_up
from freezeproof_contracts.modules import Contract
from freezeproof_contracts.operations import AnyOperation, Call
from freezeproof_contracts.problems import Problem

_WRITES_IN_A_TENANT = 8
Field = tuple[str, ...]
"""A path without its positions."""


@dataclass(frozen=True)
class Echo:
    s: Stage
    call: Call[Any]
    outcome: Any
    seen: Mapping[Field, list[Any]]
    """The values in the reply, those that are new in the records, and those sent to peers and the world."""

    @property
    def accepted(self) -> bool:
        return not isinstance(self.outcome, Problem)


class Echoes:
    """A tenant is used again for as long as the operation allows it."""

    def __init__(self, stage: Stage, contract: Contract, operation: AnyOperation, situation: Situation) -> None:
        self._reads = [each for each in contract.operations if each.reply is operation.reply and not each.writes]
        self._set_up = partial(set_up, stage, operation, situation, "with awkward values")
        self._s: Stage
        self.write: Write
        self._results: list[dict[str, object]]
        self._renew()
        self._reusable = is_keyed(self.write.call)

    def of(self, changes: Mapping[Path, object]) -> Echo | None:
        """None if the contract does not allow them. A refusal counts only in a tenant that has not been used."""
        if not changed(self.write.call, changes):
            return None
        if self._results and not (self._reusable and len(self._results) < _WRITES_IN_A_TENANT):
            self._renew()
        echo = self._send(changes)
        if self._results and (not echo.accepted or identity(echo.outcome) in self._results):
            self._renew()
            echo = self._send(changes)
            self._reusable = not echo.accepted
        if echo.accepted:
            self._results.append(identity(echo.outcome))
        return echo

    def of_a_new_name(self, place: Place, new: object) -> Echo | None:
        """For a field that names something which must exist: that is made under the new name first."""
        self._renew()
        old = next((each.value for each in places(self.write.call.request) if each.path == place.path), None)
        s, self._results, self._reusable = self._s, [{}], False
        if not isinstance(old, str | int):
            return None
        if call := renamed(s, s, self.write.call, place.name, old, new):
            self._stood = self._records()
            return self._send({place.path: new}, call)
        # What holds the name cannot be made twice, so all is made again elsewhere. Only the reply is seen there.
        self._s = s.as_(tenant=s.key("tenant"))
        call = renamed(s, self._s, self.write.call, place.name, old, new)
        self.write = Write(self.write.call, tuple, normalised=self.write.normalised)
        return self._send({place.path: new}, call) if call else None

    def _renew(self) -> None:
        self._s, self.write = self._set_up()
        self._results = []
        self._stood = self._records()

    def _records(self) -> dict[Path, Any]:
        return {each.path: each.value for each in all_places({"records": self.write.records()})}

    def _send(self, changes: Mapping[Path, object], base: Call[Any] | None = None) -> Echo:
        s, write = self._s, self.write
        call, earlier = changed(with_key(base or write.call, s.key()), changes) or write.call, len(s.calls())
        outcome = s.clause("values-unchanged").attempt(call)
        if isinstance(outcome, Problem) or (identity(outcome) and identity(outcome) in self._results):
            return Echo(s, call, outcome, {})  # A replay has been carried on already.
        write.carry_on(outcome)
        if write.starts_work:
            s.work(call.operation.party, *write.waits_for)
        reads = (each for read in self._reads if not is_list(read) for each in [*calls_about(read, outcome)][:1])
        sent = [{f"{each.party}.{each.operation}": each.fields} for each in s.calls()[earlier:]]
        shown = all_places({"reply": outcome, "read": [s.attempt(each) for each in reads], "sent": sent})
        stood, self._stood = self._stood, self._records()
        new = ((path, value) for path, value in self._stood.items() if path not in stood or stood[path] != value)
        seen: dict[Field, list[Any]] = {}
        for path, value in itertools.chain(((each.path, each.value) for each in shown), new):
            seen.setdefault(tuple(part for part in path[1:] if isinstance(part, str)), []).append(value)
        return Echo(s, call, outcome, seen)
