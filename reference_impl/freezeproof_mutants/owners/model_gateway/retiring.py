"""Mistakes in retiring a provider."""

from freezeproof_contracts.model_gateway.records import Tokens
from freezeproof_mutants import Original, mutant
from freezeproof_reference.kit import Unit
from freezeproof_reference.owners.model_gateway import accounts, jobs, retiring
from freezeproof_reference.owners.model_gateway.store import AttemptRow, UsageRow


@mutant(
    "model-gateway.provider-retired/no-new-calls",
    replaces=retiring.stop_choosing,
    violates="a new request does not go there",
)
def draining_is_only_a_label(original: Original, *_: object) -> None:
    """The retirement is recorded, and routing never hears of it."""


@mutant(
    "model-gateway.provider-retired/waits-for-open",
    replaces=retiring.open_attempts,
    violates="it drains, and names what is open",
)
def only_calls_in_flight_are_open(original: Original, db: Unit, provider: str) -> list[str]:
    """An attempt that has ended is closed, whether or not it has been billed."""
    return [each for each in original(db, provider) if db.get(AttemptRow, each).ended_at is None]


@mutant("model-gateway.provider-retired/by-hand", replaces=retiring.sign, violates="the receipt names the person")
def a_settlement_by_hand_looks_like_a_bill(original: Original, *_: object) -> None:
    """Nothing shows that the counts were a person's."""


@mutant(
    "model-gateway.provider-retired/only-stranded",
    replaces=retiring.require_stranded,
    violates="a provider in use is settled by its bill",
)
def any_usage_can_be_written_off(original: Original, *_: object) -> None:
    """An administrator may settle whatever is open."""


def _apply_any_bill(original: Original, db: Unit, usage: UsageRow, billed: Tokens) -> None:
    (accounts.settle if usage.settled_by else original)(db, usage, billed)


@mutant(
    "model-gateway.provider-retired/hand-stands",
    replaces=jobs.is_open,
    violates="a later bill changes nothing",
    also={accounts.read_bill: _apply_any_bill},
)
def a_bill_in_flight_overrules_the_person(original: Original, usage: UsageRow) -> bool:
    """The worker applies the bill that it fetched without looking at the usage again."""
    return True
