"""A pure model of security. It watches one record at a time, of any of the five kinds that have a lifecycle."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from freezeproof.checks import Intent, Model, Move, Step, pairs_of
from freezeproof_contracts.lifecycles import Lifecycle
from freezeproof_contracts.problems import WRONG_STATE, Cause
from freezeproof_contracts.security import operations as security
from freezeproof_contracts.security.contract import CONTRACT


@dataclass(frozen=True)
class Watched:
    kind: str = "nothing"
    state: str = "absent"
    made: int = 0
    """How many records have been watched."""
    epoch: int = 1


@dataclass(frozen=True)
class Effect:
    """Where a move leads from each state. In any other it is refused or, with no cause given, leaves the record be."""

    leads: Mapping[str, str]
    otherwise: tuple[Cause, ...] | Mapping[str, Cause] = ()


def _to(target: str, *sources: str, otherwise: tuple[Cause, ...] | Mapping[str, Cause] = ()) -> Effect:
    return Effect(dict.fromkeys(sources, target), otherwise)


_WRONG = (WRONG_STATE,)
_WHY_NOT_ALLOWED = {
    "denied": security.NOT_AUTHORIZED,
    "expired": security.AUTHORIZATION_EXPIRED,
    "revoked": security.AUTHORIZATION_REVOKED,
    "superseded": security.STALE_EPOCH,
}
_BIRTHS = [
    ("new", "policy", "shadow"),
    ("new", "authorization", "allowed"),
    ("new", "authorization", "denied"),
    ("new", "approval", "required"),
    ("new", "lease", "issued"),
    ("new", "enforcement", "pending"),
]
_MOVES: dict[str, dict[Move, Effect]] = {
    "nothing": {},
    "policy": {
        ("activate_policy",): _to("active", "shadow", "active", otherwise=_WRONG),
        ("retire_policy",): _to("retired", "shadow", "superseded", "retired", otherwise=_WRONG),
        ("raise_epoch",): _to("superseded", "active"),
    },
    "authorization": {
        ("verify_authorization",): _to("allowed", "allowed", otherwise=_WHY_NOT_ALLOWED),
        ("revoke_authorization",): _to("revoked", "allowed", "revoked", otherwise=_WRONG),
        ("expire",): _to("expired", "allowed"),
        ("raise_epoch",): _to("superseded", "allowed"),
    },
    "approval": {
        ("submit_approval",): _to("pending", "required", "pending", otherwise=_WRONG),
        ("decide_approval", "allow"): _to("granted", "pending", otherwise=_WRONG),
        ("decide_approval", "deny"): _to("denied", "pending", otherwise=_WRONG),
        ("verify_approval",): _to("granted", "granted", otherwise=(security.NOT_APPROVED, security.STALE_EPOCH)),
        ("revoke_approval",): _to("revoked", "granted", "revoked", otherwise=_WRONG),
        ("expire",): _to("expired", "granted"),
        ("raise_epoch",): _to("invalidated", "granted"),
        ("drift",): _to("invalidated", "required", "pending", "granted"),
    },
    "lease": {
        ("use_lease",): _to("active", "issued", "active", otherwise=(security.SECRET_LEASE_ENDED,)),
        ("revoke_lease",): _to("revoked", "issued", "active", "revoked", otherwise=_WRONG),
        ("expire",): _to("expired", "issued", "active"),
        ("raise_epoch",): _to("revoked", "issued", "active"),
        ("rotate",): _to("revoked", "issued", "active"),
    },
    "enforcement": {
        ("purge", "works"): _to("enforced", "pending"),
        ("purge", "fails"): _to("failed", "pending"),
        ("retry_purge",): _to("pending", "failed"),
        ("hold",): _to("blocked_by_hold", "pending", "failed"),
        ("release",): _to("pending", "blocked_by_hold"),
    },
}


class SecurityModel(Model[Watched]):
    initial = Watched()
    only_counted = ("made", "epoch")
    # `late_purge` is no operation but a race, which a check of `security.hold-and-no-recall` stages.
    pairs = frozenset(
        (f"{lifecycle.name} {state}", event)
        for lifecycle in CONTRACT.lifecycles
        for state, event in pairs_of(lifecycle)
        if event != "late_purge"
    )

    def moves(self, state: Watched) -> Sequence[Move]:
        return [*_MOVES[state.kind], *_BIRTHS]

    def step(self, state: Watched, move: Move) -> Step[Watched]:
        if move[0] == "new":
            return Step(replace(state, kind=move[1], state=move[2], made=state.made + 1))
        effect, covers = _MOVES[state.kind][move], ((f"{state.kind} {state.state}", move[0]),)
        if state.state not in effect.leads and (causes := effect.otherwise):
            return Step(state, (causes[state.state],) if isinstance(causes, Mapping) else causes, covers)
        rises = move[0] == "raise_epoch" or (move[0], state.state) == ("activate_policy", "shadow")
        moved = replace(state, state=effect.leads.get(state.state, state.state), epoch=state.epoch + rises)
        return Step(moved, covers=covers)

    def repeatable(self, move: Move) -> bool:
        return move != ("expire",)

    def overlapped(self, state: Watched, first: Move, second: Move) -> Sequence[Watched]:
        """Two plain calls on one record end as they would in one order or the other."""
        if any(move[0] in ("new", "expire", "rotate", "purge") for move in (first, second)):
            return ()
        return [self.step(self.step(state, a).state, b).state for a, b in ((first, second), (second, first))]

    def lifecycle_states(self, state: Watched) -> Mapping[str, tuple[Lifecycle, str | None]]:
        return {each.name: (each, state.state) for each in CONTRACT.lifecycles if each.name == state.kind}

    def intent_of(self, state: Watched, move: Move) -> Intent:
        if move == ("retry_purge",):  # It is aimed at the subject, and reaches each of its purges in passing.
            return Intent(operation=security.retry_purge, at=())
        return Intent(makes=[move[1]]) if move[0] == "new" else Intent()
