"""Makes the model's moves on a backend."""

from collections.abc import Callable
from datetime import timedelta
from typing import Any

from freezeproof.checks import Driver, Move, Stage, machine
from freezeproof_contracts.ids import ActionId
from freezeproof_contracts.operations import Call
from freezeproof_contracts.problems import Problem
from freezeproof_contracts.security import operations as security
from freezeproof_contracts.security.records import Outcome, Rule
from freezeproof_faults.world.stores import Stores
from freezeproof_faults.world.vault import Vault
from freezeproof_scenarios.security import calls, given
from freezeproof_scenarios.security.model import SecurityModel, Watched

_LIFETIME = 3600
_STORE = "objects"
_RULES = (Rule(effect=Outcome.ALLOW), Rule(effect=Outcome.DENY, purpose="forbidden"))


class SecurityDriver(Driver):
    """Each watched record is given a name of its own, by which a read finds it."""

    def __init__(self, s: Stage) -> None:
        super().__init__(s)
        given.activated(s, *_RULES)
        self.kind, self.name, self.made = "nothing", "", 0
        self.record: Any = None
        self.awaited: tuple[str, str] | None = None

    def prepare(self, move: Move) -> Call[Any] | Callable[[], object]:
        s, record = self.s, self.record
        match move:
            case ("new", kind, state):
                self.awaited = kind, s.key(kind)
                return self._birth(*self.awaited, state)
            case ("raise_epoch",):
                return security.activate_policy(policy_version_id=s.call(calls.propose(s, *_RULES)).id)
            case ("expire",):
                return lambda: s.advance(_LIFETIME + 1)
            case ("decide_approval", outcome):
                return calls.grant(s, record, outcome=outcome, lifetime_seconds=_LIFETIME)
            case ("rotate",):
                s.world(Vault).rotate(self.name)
                return calls.lease(s, credential=self.name)
            case ("purge", how):
                (s.world(Stores).mend if how == "works" else s.world(Stores).refuse)(_STORE)
                return self._purge
            case ("retry_purge",):
                s.call(self._order(self.name))
                return security.retry_purge(subject=self.name)
        plain: dict[str, Callable[[], Call[Any]]] = {
            "activate_policy": lambda: security.activate_policy(policy_version_id=record.id),
            "retire_policy": lambda: security.retire_policy(policy_version_id=record.id),
            "verify_authorization": lambda: calls.verify(record),
            "revoke_authorization": lambda: security.revoke_authorization(authorization_id=record.id),
            "submit_approval": lambda: security.submit_approval(approval_id=record.id),
            "verify_approval": lambda: calls.verify_approval(record),
            "revoke_approval": lambda: security.revoke_approval(approval_id=record.id),
            "drift": lambda: calls.request_approval(s, action_id=self.name, action_hash=calls.OTHER_HASH),
            "use_lease": lambda: calls.use(record),
            "revoke_lease": lambda: security.revoke_lease(lease_id=record.id),
            "hold": lambda: self._order(self.name, place_holds=["case-7"]),
            "release": lambda: self._order(self.name, release_holds=["case-7"]),
        }
        return plain[move[0]]()

    def _birth(self, kind: str, name: str, state: str) -> Call[Any]:
        s = self.s
        match kind:
            case "policy":
                return calls.propose(s, *_RULES, Rule(effect=Outcome.DENY, resource=name))
            case "authorization":
                purpose = "forbidden" if state == "denied" else "review"
                return calls.authorize(s, resource=name, purpose=purpose, lifetime_seconds=_LIFETIME)
            case "approval":
                return calls.request_approval(s, action_id=name, submit=False)
            case "lease":
                return calls.lease(s, credential=name, use_now=False, lifetime_seconds=_LIFETIME)
        return self._order(name)

    def _order(self, subject: str, **holds: list[str]) -> Call[Any]:
        """Retention keeps a purge from starting before its move, even where workers cannot be paused."""
        retention_ends_at = self.s.now() + timedelta(seconds=_LIFETIME)
        exceptions = ["search", "backups", *calls.owners(self.s)]
        return calls.purge(self.s, subject, exceptions=exceptions, retention_ends_at=retention_ends_at, **holds)

    def _purge(self) -> None:
        self.s.advance(_LIFETIME + 1)
        self.s.settle("security")

    def observe(self) -> Watched:
        s = self.s
        if self.awaited and (found := self._find(*self.awaited)):
            (self.kind, self.name), self.awaited, self.made = self.awaited, None, self.made + 1
        else:
            found = self._find(self.kind, self.name) if self.made else []
        s.expect("no record is lost or stored twice", len(found), equals=min(self.made, 1))
        self.record = found[0] if found else None
        if self.kind == "enforcement" and self.record.state != "pending":
            erased = _STORE not in s.world(Stores).holding(self.name)
            s.expect("the bytes are gone exactly when it is enforced", erased, equals=self.record.state == "enforced")
        state = self.record.state.value if found else "absent"
        return Watched(self.kind, state, self.made, s.call(security.epoch()).epoch)

    def _find(self, kind: str, name: str) -> list[Any]:
        s = self.s
        match kind:
            case "policy":
                return [each for each in s.items(security.policies()) if each.rules[-1].resource == name]
            case "authorization":
                return s.items(security.authorizations(resource=name))
            case "approval":
                approvals = s.items(security.approvals(action_id=ActionId(name)))
                return [each for each in approvals if each.action_hash == calls.ACTION_HASH]
            case "lease":
                return [each for each in s.items(security.secret_leases(credential=name)) if not each.rotation_epoch]
        summary = s.attempt(security.lifecycle(subject=name))
        return [] if isinstance(summary, Problem) else summary.enforcement


security_agrees_with_its_model = machine("security.model", SecurityModel(), SecurityDriver)
