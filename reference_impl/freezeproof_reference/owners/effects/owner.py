"""Effects, as the backend sees it."""

from pathlib import Path

from freezeproof_contracts.effects.contract import LATEST_CONTRACT
from freezeproof_reference.kit import Job, Owner
from freezeproof_reference.owners.effects import adapters, jobs, service, store, withholding

OWNER = Owner(
    contract=LATEST_CONTRACT,
    handlers=(service.handles, adapters.handles, withholding.handles),
    metadata=store.EffectsRow.metadata,
    migrations=Path(__file__).with_name("migrations"),
    jobs=(Job(store.ActionRow, jobs.reconcile),),
)
