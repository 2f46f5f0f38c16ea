"""Mistakes in keys, lists and values that only one operation makes."""

import unicodedata
import uuid
from typing import Any

from freezeproof_contracts.domain import operations as domain
from freezeproof_contracts.model_gateway import operations as gateway
from freezeproof_contracts.values import Page, PageQuery
from freezeproof_mutants import Original, mutant
from freezeproof_reference.kit import Context, Unit
from freezeproof_reference.owners.domain import service as facts
from freezeproof_reference.owners.domain.store import VersionRow
from freezeproof_reference.owners.model_gateway import registry
from freezeproof_reference.owners.model_gateway.store import BudgetRow


@mutant(
    "system.key-namespaces/repeat-replays",
    replaces=registry.set_price,
    violates="a repeat of model-gateway.set_price gives the first result",
)
def a_price_has_no_key(original: Original, ctx: Context, command: Any) -> Any:
    """Setting a price is taken to be harmless to repeat, so each repeat stores another version."""
    return original(ctx, command.model_copy(update={"idempotency_key": uuid.uuid4().hex}))


@mutant(
    "system.key-namespaces/change-conflicts",
    replaces=registry.BUDGETS.replayed,
    violates="another run_id under a used key of model-gateway.open_budget conflicts",
)
def an_optional_field_is_no_input(original: Original, db: Unit, command: gateway.OpenBudget) -> Any:
    """A repeat is compared with the first command in every field but the run."""
    first = db.find(BudgetRow, idempotency_key=command.idempotency_key)
    return original(db, command.model_copy(update={"run_id": first.run_id}) if first else command)


@mutant(
    "system.protocol/lists-page",
    replaces=Unit.page,
    violates="domain.versions gives each record once, at any page size",
)
def the_cursor_is_a_time(original: Original, db: Unit, table: Any, shape: Any, query: PageQuery, *where: Any) -> Any:
    """A page begins after the time of the last record shown, so it skips the records that tie with that one."""
    if table is VersionRow and query.cursor:
        where = (*where, table.created_at > db.get(table, query.cursor).created_at)
    return original(db, table, shape, query, *where)


@mutant(
    "system.protocol/lists-filter",
    replaces=facts.receipts.answer,
    violates="domain.receipts by step_run_id gives the records that match, and no others",
)
def a_filter_follows_the_limit(original: Original, ctx: Context, query: Any) -> Any:
    """One filter is applied to the page that the store returned, and a short page is taken for the last."""
    page = original(ctx, query.model_copy(update={"step_run_id": None}))
    items = [each for each in page.items if query.step_run_id in (None, each.step_run_id)]
    return Page(items=items, next_cursor=page.next_cursor if len(items) == query.limit else None)


@mutant(
    "system.protocol/values-unchanged",
    replaces=facts.open_matter,
    violates="awkward text in title of domain.open_matter comes back and is passed on unchanged",
)
def text_is_normalised(original: Original, ctx: Context, command: domain.OpenMatter) -> Any:
    """A title is stored in Unicode's composed form."""
    return original(ctx, command.model_copy(update={"title": unicodedata.normalize("NFC", command.title)}))


@mutant(
    "system.protocol/values-distinct",
    replaces=facts.open_matter,
    violates="domain.open_matter with idempotency_key in another case does not pass for the same",
)
def keys_ignore_case(original: Original, ctx: Context, command: domain.OpenMatter) -> Any:
    """The column of keys has a collation that ignores case."""
    return original(ctx, command.model_copy(update={"idempotency_key": command.idempotency_key.lower()[:200]}))
