"""What the reference finds through the entry point."""

from pathlib import Path

from freezeproof_packs.audit.contracts.contract import LATEST_CONTRACT
from freezeproof_packs.audit.reference import acquiring, anchors, collecting, releasing, service, store
from freezeproof_reference.kit import Owner

OWNERS = (
    Owner(
        contract=LATEST_CONTRACT,
        handlers=(service.handles, anchors.handles, collecting.handles, acquiring.handles, releasing.handles),
        metadata=store.AuditRow.metadata,
        migrations=Path(__file__).with_name("migrations"),
        rehearsal=Path(__file__).with_name("rehearsal"),
        check_config=acquiring.ready_providers,
        by_default=False,
    ),
)
