"""A dispatch that leaves the outcome in doubt asks the remote before it replies, and leaves the rest to workers."""

from contextlib import suppress

from fastapi import FastAPI

from freezeproof_contracts.ids import ApprovalId
from freezeproof_contracts.problems import Refusal
from freezeproof_mutants import Original
from freezeproof_mutants._replacing import replace
from freezeproof_reference.kit import Context, workers
from freezeproof_reference.owners.effects import sending
from freezeproof_reference.owners.effects.owner import OWNER
from freezeproof_reference.owners.effects.store import ActionRow


def apply(app: FastAPI) -> None:
    replace(sending.try_once, _try_and_ask)


def _try_and_ask(original: Original, ctx: Context, action: ActionRow, offered: ApprovalId | None) -> None:
    original(ctx, action, offered)
    (reconciling,) = OWNER.jobs
    if claim := workers.take_lease(ctx, reconciling, action.id, "sender"):
        with suppress(Refusal):  # The lease runs out, and a worker asks.
            reconciling.run(ctx, claim)
