"""Capability, as the backend sees it."""

from pathlib import Path

from freezeproof_contracts.capability.contract import LATEST_CONTRACT
from freezeproof_reference.kit import Job, Owner
from freezeproof_reference.owners.capability import eligibility, jobs, registry, service, store, withholding

OWNER = Owner(
    contract=LATEST_CONTRACT,
    handlers=(registry.handles, eligibility.handles, service.handles, withholding.handles),
    metadata=store.CapabilityRow.metadata,
    migrations=Path(__file__).with_name("migrations"),
    jobs=(Job(store.InvocationRow, jobs.resume),),
)
