"""A shell that tries to help."""

import re
from collections.abc import Mapping
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from freezeproof_contracts.problems import Refusal
from freezeproof_contracts.values import PageQuery
from freezeproof_mutants import Original, mutant
from freezeproof_packs.audit.contracts import world
from freezeproof_packs.audit.contracts.folder import REPORT
from freezeproof_packs.audit.contracts.lifecycles import ARCHIVED
from freezeproof_packs.audit.contracts.operations import Collect
from freezeproof_packs.audit.contracts.records import Code
from freezeproof_packs.audit.reference import anchors, auditing, collecting, rules, workspace
from freezeproof_packs.audit.reference.files import Folder
from freezeproof_packs.audit.reference.store import AnchorRow, ReportRow
from freezeproof_reference.kit import Context


@mutant(
    "audit.anchors-are-read-only/only-active-remind",
    replaces=anchors.reminds,
    violates="only the active anchor past its date reminds",
)
def all_but_the_archived_remind(original: Original, now: datetime) -> Any:
    """Refuted and realised anchors are taken to be still open."""
    return (AnchorRow.state != ARCHIVED) & (AnchorRow.due_at <= now)


@mutant(
    "audit.anchors-are-read-only/none-changed",
    "audit.anchors-are-read-only/stay-overdue",
    replaces=anchors.reminders.answer,
    violates="no anchor is changed",
)
def a_reminder_moves_the_date(original: Original, ctx: Context, query: PageQuery) -> Any:
    """So as not to nag, an anchor that has reminded is put off for a week."""
    page = original(ctx, query)
    with ctx.write("reminders") as db:
        for anchor in page.items:
            db.get(AnchorRow, anchor.id).due_at += timedelta(days=7)
    return page


@mutant(
    "audit.shell-does-not-think/false-claim-passes",
    replaces=auditing.audit_folder,
    violates="a false claim that is mechanically complete passes",
)
def figures_are_checked_against_sources(
    original: Original, root: Path, elsewhere: Mapping[str, Folder], report_hash: str
) -> Any:
    """A figure that no snapshot holds fails the audit, which makes a pass look like a check of the facts."""
    result, sources = original(root, elsewhere, report_hash), b"".join(p.read_bytes() for p in root.glob("sources/*"))
    figures = re.findall(rb"[0-9]+(?:,[0-9]{3})+", (root / REPORT).read_bytes())
    unsupported = [rules.finding(Code.EVIDENCE_MISSING, "C1", "no source says so") for f in figures if f not in sources]
    return result.model_copy(update={"passed": False, "findings": unsupported}) if unsupported else result


@mutant(
    "audit.shell-does-not-think/nothing-else-tried",
    replaces=collecting.ask,
    violates="with no search, retry or fallback",
)
def a_provider_gets_a_second_chance(original: Original, ctx: Context, command: Collect) -> Any:
    """A failure is tried once more before it is reported."""
    try:
        return original(ctx, command)
    except Refusal:
        return original(ctx, command)


@mutant(
    "audit.shell-does-not-think/outage-reported",
    "audit.shell-does-not-think/nothing-else-tried",
    replaces=collecting.ask,
    violates="a provider that is down is reported, with the policy and a reason",
)
def an_alternative_stands_in(original: Original, ctx: Context, command: Collect) -> Any:
    """The policy's alternatives are taken for fallbacks, and their data passes for the chosen provider's."""
    try:
        return original(ctx, command)
    except Refusal:
        return ctx.world(world.fetch(provider=command.policy.alternatives[0], query=command.query)).content


@mutant(
    "audit.shell-does-not-think/nothing-else-tried",
    replaces=collecting.ask,
    violates="with no search, retry or fallback",
)
def the_shell_searches_for_a_hint(original: Original, ctx: Context, command: Collect) -> Any:
    """The outage is reported, but only after a search for another source."""
    try:
        return original(ctx, command)
    except Refusal:
        ctx.world(world.search(query=command.query))
        raise


@mutant(
    "audit.shell-does-not-think/nothing-else-tried",
    replaces=collecting.collect,
    violates="nothing is tried later, though the provider is back",
)
def the_key_is_looked_up_last(original: Original, ctx: Context, command: Collect) -> Any:
    """A repeated request gets its first receipt, but only after the provider has been asked again."""
    with ctx.read() as db:
        repeated = collecting.COLLECTIONS.replayed(db, command)
    if repeated:
        collecting.ask(ctx, command)
    return original(ctx, command)


@mutant(
    "audit.shell-does-not-think/mechanical-only",
    replaces=workspace.audit,
    violates="nobody was asked whether it is true",
)
def the_audit_looks_for_a_second_opinion(original: Original, ctx: Context, report: ReportRow) -> Any:
    """It searches for the report's heading, so that a pass can be said to have been checked."""
    ctx.world(world.search(query=report.text.splitlines()[0]))
    return original(ctx, report)
