"""What the reference finds through the entry point."""

from pathlib import Path

from freezeproof_packs.delegation.contracts.contract import CONTRACT
from freezeproof_packs.delegation.reference import archives, executions, host, knowledge, processes, service, store
from freezeproof_reference.kit import Owner

OWNERS: tuple[Owner, ...] = (
    Owner(
        contract=CONTRACT,
        handlers=(service.handles, executions.handles, knowledge.handles, archives.handles, host.handles),
        metadata=store.DelegationRow.metadata,
        migrations=Path(__file__).with_name("migrations"),
        rehearsal=Path(__file__).with_name("rehearsal"),
        process=processes.supervising,
        on_start=executions.recover,
        by_default=False,
    ),
)
