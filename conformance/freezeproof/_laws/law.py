"""A law: a rule that is stated once, and tried on every operation that it covers."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from freezeproof._checks.check import Check
from freezeproof._checks.trial import Trial
from freezeproof._laws.fields import VERSION
from freezeproof._search.situations import Situations


@dataclass(frozen=True, kw_only=True)
class Law:
    name: str
    """Its key in a pack's `law_rows`."""
    clauses: Mapping[str, str]
    body: Callable[[Trial, Situations], None]
    setup: Mapping[str, Any] = field(default_factory=dict)
    """Options of the check, such as `limits`."""
    filters_follow_writes: bool = False
    """Whether it tries a list's filters with what a write has stored."""

    def check(self, rows: Sequence[str], situations: Situations) -> Check:
        """It runs only for a backend that claims the module."""
        return Check(
            name=f"{rows[0]}:{self.name}_of_{situations.module}",
            requirements=tuple(rows),
            body=lambda trial: self._run(trial, situations),
            cases=(situations.module,),
            cases_are_modules=True,
            searches=True,
            brings=self.clauses,
            **self.setup,
        )

    def _run(self, trial: Trial, situations: Situations) -> None:
        version = trial.contracts[situations.module].version
        VERSION.set(version)
        self.body(trial, self._narrowed(situations.at(version), trial))

    def _narrowed(self, situations: Situations, trial: Trial) -> Situations:
        only = next((op for op in trial.contracts[situations.module].operations if op.id == trial.only_operation), None)
        if only is None:
            return situations
        filters = only.request.model_fields.keys() if self.filters_follow_writes and not only.writes else set[str]()
        kept = {
            op: each for op, each in situations.writes.items() if op is only or filters & op.request.model_fields.keys()
        }
        return replace(situations, writes=kept)
