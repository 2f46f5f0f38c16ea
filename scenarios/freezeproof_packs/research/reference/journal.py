"""Every write on a run is an operation: done in its turn, once for its key, in one commit with all that it made."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from freezeproof_contracts.hashing import HashSpec
from freezeproof_packs.research.contracts.operations import MAX_OPERATIONS, RUN_FULL, RunCommand
from freezeproof_packs.research.contracts.records import Outcome, Step
from freezeproof_packs.research.reference import rules
from freezeproof_packs.research.reference.store import InRunRow, OperationRow, RunRow
from freezeproof_reference.kit import Context, Key, Unit

INPUT_HASH = HashSpec("research.input", ("step", "command"), {})
"""Only this is kept of a request, so a blocked draft leaves no words behind."""


@dataclass(frozen=True)
class Entry:
    ctx: Context
    step: Step
    command: RunCommand

    @property
    def input(self) -> dict[str, Any]:
        return {"step": self.step, "command": self.command}

    def open(self, db: Unit) -> tuple[RunRow, OperationRow | None]:
        """The run, and the operation that this one repeats. With none, the step is due."""
        run = db.get(RunRow, self.command.run_id)
        if earlier := self.earlier(db):
            return run, earlier
        rules.require_due(run, self.step)
        if db.count(OperationRow, run_id=run.id) >= MAX_OPERATIONS:
            raise RUN_FULL()
        return run, None

    def earlier(self, db: Unit) -> OperationRow | None:
        key = Key(OperationRow, lambda row, _: INPUT_HASH.matches(row.input_hash, self.input), per=("run_id",))
        return key.replayed(db, self.command)

    def close(
        self,
        db: Unit,
        run: RunRow,
        results: Sequence[InRunRow],
        outcome: Outcome = Outcome.DONE,
        performed: dict[Step, Outcome] | None = None,
    ) -> OperationRow:
        """`performed` is for an operation that carried out several obligations."""
        for step in performed or [self.step]:
            run.state = rules.state_after(run, step)
        return db.add(
            OperationRow(
                run_id=run.id,
                idempotency_key=self.command.idempotency_key,
                input_hash=self.ctx.hash(INPUT_HASH, self.input),
                step=self.step,
                outcome=outcome,
                performed=performed,
                result_ids=[each.id for each in results],
            )
        )
