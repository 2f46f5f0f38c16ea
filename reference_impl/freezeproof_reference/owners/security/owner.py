"""Security, as the backend sees it."""

from pathlib import Path

from freezeproof_contracts.security.contract import LATEST_CONTRACT
from freezeproof_reference.kit import Job, Owner
from freezeproof_reference.owners.security import (
    approvals,
    audit,
    authorizations,
    egress,
    leases,
    policies,
    retention,
    store,
)

OWNER = Owner(
    contract=LATEST_CONTRACT,
    handlers=tuple(part.handles for part in (policies, authorizations, egress, approvals, leases, audit, retention)),
    metadata=store.SecurityRow.metadata,
    migrations=Path(__file__).with_name("migrations"),
    jobs=(Job(store.EnforcementRow, retention.purge), Job(store.RequirementRow, audit.commit_later)),
)
