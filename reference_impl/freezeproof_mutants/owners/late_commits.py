"""Mistakes about when a commit takes effect: after those with higher numbers, or after its answer."""

from typing import Any

from sqlalchemy.orm import Session

from freezeproof_mutants import Original, mutant
from freezeproof_reference.kit import Claim, Context, _pages
from freezeproof_reference.kit.store import Store
from freezeproof_reference.owners.domain import jobs
from freezeproof_reference.owners.domain.store import NoticeRow


@mutant(
    "system.two-replicas/late-work-is-done",
    replaces=jobs.send_notice,
    violates="the work of domain.admit is done, although it commits late",
    report="https://github.com/kamu-data/kamu-cli/issues/1398",
    on_postgres=True,
)
def outbox_remembers_the_last_number_sent(original: Original, ctx: Context, claim: Claim) -> None:
    """A notice with a lower number than the last one sent is taken to be done, though it may have committed later."""
    with ctx.write(claim.id) as db:
        notice, last = db.claimed(NoticeRow, claim), db.find(NoticeRow, due_at=None)
        if last and notice.position < last.position:
            notice.due_at = None
            return
    original(ctx, claim)


@mutant(
    "system.protocol/late-record-is-listed",
    replaces=_pages._late,
    violates="evaluation.releases gives each record once, although evaluation.assess_release commits late",
    on_postgres=True,
)
def cursor_is_the_last_number_listed(
    original: Original, session: Session, table: Any, behind: Any, cursor: _pages.Cursor
) -> list[Any]:
    """A page goes on from the last row of the one before, so it passes a lower number that has committed since."""
    return []


@mutant(
    "system.store-crash/last-write-survives",
    replaces=Store._opening,
    violates="what effects.register_tool has answered outlives a crash of the store",
    report="https://github.com/apecloud/kubeblocks-addons/issues/126",
)
def one_owner_does_not_wait_for_the_log(original: Original, self: Store, lock: str | None, wait: bool) -> str:
    """Effects sets `synchronous_commit = off` for speed. Any other owner's next commit hides it."""
    opening: str = original(self, lock, wait)
    return (
        opening.replace("BEGIN;", "BEGIN; SET LOCAL synchronous_commit = off;") if self.owner == "effects" else opening
    )
