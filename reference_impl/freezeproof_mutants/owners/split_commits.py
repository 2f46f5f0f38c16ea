"""One change made in two commits. All looks well unless the process dies between them, as in the sweep of writes."""

import os
from pathlib import Path
from typing import Any

from freezeproof_contracts.domain.records import HumanDecision
from freezeproof_contracts.model_gateway.records import PriceVersion
from freezeproof_mutants import Original, mutant
from freezeproof_reference.kit import Context
from freezeproof_reference.kit.store import Store, new_id
from freezeproof_reference.owners.domain import service as domain
from freezeproof_reference.owners.domain.store import DecisionRow
from freezeproof_reference.owners.model_gateway import registry
from freezeproof_reference.owners.model_gateway.store import PriceRow


@mutant("domain.model/all-or-nothing", replaces=domain.decide, violates="a killed domain.decide is all or nothing")
def note_follows_its_decision(original: Original, ctx: Context, command: Any) -> HumanDecision:
    """A decision commits first, and its reasons are added by a second commit."""
    with ctx.read() as db:
        repeated = db.find(DecisionRow, matter_id=command.matter_id, idempotency_key=command.idempotency_key)
    stored: HumanDecision = original(ctx, command if repeated else command.model_copy(update={"note": ""}))
    with ctx.write(command.matter_id) as db:
        row = db.get(DecisionRow, stored.id)
        row.note = command.note
    return HumanDecision.model_validate(row)


@mutant(
    "model-gateway.model/retry-ends-the-same",
    replaces=registry.set_price,
    violates="after a retry, model-gateway.set_price ends as a normal run does",
)
def price_is_stored_before_its_key(original: Original, ctx: Context, command: Any) -> PriceVersion:
    """The key is recorded once the price has committed, so a retry after a crash stores the price a second time."""
    with ctx.read() as db:
        repeated = db.find(PriceRow, idempotency_key=command.idempotency_key)
    stored: PriceVersion = original(
        ctx, command if repeated else command.model_copy(update={"idempotency_key": new_id()})
    )
    with ctx.write(stored.id) as db:
        row = db.get(PriceRow, stored.id)
        row.idempotency_key = command.idempotency_key
    return PriceVersion.model_validate(row)


@mutant(
    "evaluation.model/answered-outlives-kill",
    replaces=Store.__init__,
    violates="what evaluation.draft_dataset has answered outlives a kill",
)
def each_process_gets_a_store_of_its_own(
    original: Original, store: Store, owner: str, folder: Path, *rest: Any
) -> None:
    """So that replicas do not share a file, evaluation's is named for the process. A restart begins an empty one."""
    if owner == "evaluation":
        (folder := folder / str(os.getpid())).mkdir(exist_ok=True)
    original(store, owner, folder, *rest)
