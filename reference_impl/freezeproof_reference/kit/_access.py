"""What an owner asks security before it shows or uses text. Each is a remote call, so none belongs in a transaction."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from freezeproof_contracts.ids import MatterId
from freezeproof_contracts.operations import Role
from freezeproof_contracts.problems import Refusal
from freezeproof_contracts.security import operations as security
from freezeproof_contracts.versions import V2

if TYPE_CHECKING:
    from freezeproof_reference.kit.context import Context


def checks_reads(ctx: "Context") -> bool:
    """An owner that reads for its own work answers for what it passes on."""
    return ctx.speaks(V2) and Role.SERVICE not in ctx.identity.roles


def require_reader(ctx: "Context", matter_id: str | None = None, resource: str | None = None) -> None:
    """Refuses a caller who may not read this now."""
    if checks_reads(ctx):
        ctx.call(security.verify_read(matter_id=MatterId(matter_id) if matter_id else None, resource=resource))


def may_read(ctx: "Context", matter_id: str) -> bool:
    try:
        require_reader(ctx, matter_id)
    except Refusal as refusal:
        if refusal.problem.code != security.NOT_AUTHORIZED.code:
            raise
        return False
    return True


def barred_subjects(ctx: "Context") -> frozenset[str]:
    """The ids of the versions that are sealed or ordered purged. None before 2.0."""
    return frozenset(each.subject for each in ctx.items(security.barred())) if ctx.speaks(V2) else frozenset()


def require_not_barred(ctx: "Context", subjects: Iterable[str]) -> None:
    named = set(subjects)
    if named and named & barred_subjects(ctx):
        raise security.SUBJECT_WITHHELD()
