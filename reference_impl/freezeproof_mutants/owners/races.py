"""Mistakes that show only when two writes overlap."""

from typing import Any

import sqlalchemy as sa

from freezeproof_contracts.domain.records import AdmissionReceipt, HumanDecision
from freezeproof_mutants import Original, mutant
from freezeproof_reference.kit import Context, Key, Unit
from freezeproof_reference.kit.store import new_id
from freezeproof_reference.owners.domain import service as domain
from freezeproof_reference.owners.domain.store import DecisionRow, MatterRow


def _require_matter(ctx: Context, matter_id: str) -> None:
    """It takes the matter's lock in passing. So a second call that begins during a commit waits here, and is safe."""
    with ctx.write(new_id()) as db:
        db.locked(MatterRow, matter_id)


@mutant(
    "system.two-replicas/twins-agree",
    replaces=domain.admit,
    violates="domain.admit against its twin ends as when they take turns",
    report="https://github.com/idempot-dev/idempot-js/issues/181",
    on_postgres=True,
)
def key_is_looked_up_before_the_lock(original: Original, ctx: Context, command: Any) -> AdmissionReceipt:
    """A twin that commits between the look at the key and the lock is taken for a rival, so its retry is refused."""
    _require_matter(ctx, command.matter_id)
    with ctx.read() as db:
        repeated = domain.ADMISSIONS.replayed(db, command)
    if not repeated:
        domain.check_authorization(ctx, command)
    with ctx.write(new_id()) as db:
        earlier = domain.ADMISSIONS.replayed(db, command)
        db.locked(MatterRow, command.matter_id)
        return AdmissionReceipt.model_validate(earlier or domain.commit_admission(ctx, db, command))


@mutant(
    "system.two-replicas/overlaps-are-answered",
    replaces=domain.decide,
    violates="domain.decide answers as the contract says",
    raises=sa.exc.IntegrityError,
    report="https://github.com/accept-io/midas/issues/14",
    on_postgres=True,
)
def twin_meets_a_unique_violation(original: Original, ctx: Context, command: Any) -> HumanDecision:
    """The key is looked up before the lock is taken, and nothing catches the insert's unique violation."""
    _require_matter(ctx, command.matter_id)
    with ctx.write(new_id()) as db:
        row = domain.DECISIONS.replayed(db, command, decided_by=ctx.principal)
        db.locked(MatterRow, command.matter_id)
        number = db.count(DecisionRow, matter_id=command.matter_id, proposal=command.proposal) + 1
        return HumanDecision.model_validate(
            row or db.add(DecisionRow(**dict(command), decided_by=ctx.principal, number=number))
        )


def _look_first(key: Key[Any]) -> Any:
    def handler(original: Original, ctx: Context, command: Any) -> Any:
        with ctx.read() as db:
            key.replayed(db, command)
        return original(ctx, command)

    return handler


@mutant(
    "system.two-replicas/rivals-take-turns",
    replaces=Key.replayed,
    violates="domain.decide against other input ends as when they take turns",
    also={domain.open_matter: _look_first(domain.MATTERS), domain.decide: _look_first(domain.DECISIONS)},
    on_postgres=True,
)
def loser_of_a_race_gets_the_winners_record(
    original: Original, self: Key[Any], db: Unit, command: Any, **known: Any
) -> Any:
    """The domain compares a key's input at its first look. A record that it finds later, under the lock, it returns."""
    if (
        not self.table.__tablename__.startswith("domain")
        or db.session.scalar(sa.text("SHOW transaction_read_only")) == "on"
    ):
        return original(self, db, command, **known)
    return db.find(self.table, **{name: getattr(command, name) for name in (*self.per, self.column)})
