"""The domain against a pure model: one claim, which rests on a document and can be contradicted."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

from freezeproof.checks import Driver, Intent, Model, Move, Stage, Step, machine, pairs_of
from freezeproof_contracts.domain import operations as domain
from freezeproof_contracts.domain.lifecycles import VERSION
from freezeproof_contracts.domain.operations import VERSION_CONFLICT, Mutation, Revalidate, Withdraw
from freezeproof_contracts.domain.records import AdmissionReceipt, Kind
from freezeproof_contracts.ids import VersionId
from freezeproof_contracts.lifecycles import Lifecycle
from freezeproof_contracts.operations import Call
from freezeproof_contracts.problems import WRONG_STATE
from freezeproof_contracts.security.operations import STALE_EPOCH
from freezeproof_scenarios.domain import given
from freezeproof_scenarios.domain.given import draft, write
from freezeproof_scenarios.security import given as security

_SUPPORTS = 3


@dataclass(frozen=True)
class Matter:
    admissions: int = 2
    validity: str = "current"
    """Of the claim's first version, which is the one that every move aims at."""
    invalidations: int = 0
    supports_lost: int = 0


class DomainModel(Model[Matter]):
    initial = Matter()
    only_counted = ("admissions", "invalidations")
    pairs = pairs_of(VERSION)

    def moves(self, state: Matter) -> Sequence[Move]:
        lose = [("lose_support", state.supports_lost)] if state.supports_lost < _SUPPORTS else []
        return [("add_evidence",), *lose, ("revalidate",), ("replace",), ("withdraw",), ("outdated",), ("revoked",)]

    def step(self, state: Matter, move: Move) -> Step[Matter]:
        event, ended = move[0], state.validity == "superseded"
        if event in ("outdated", "revoked"):
            return Step(state, refused=(VERSION_CONFLICT if event == "outdated" else STALE_EPOCH,))
        covers = ((state.validity, event),)
        done = replace(
            state, admissions=state.admissions + 1, supports_lost=state.supports_lost + (event == "lose_support")
        )
        if ended and event in ("lose_support", "replace"):  # These succeed for other versions, and leave this one be.
            return Step(done, covers=covers)
        if ended or (event == "revalidate" and state.validity == "current"):
            return Step(state, refused=(WRONG_STATE,), covers=covers)
        doubted = "stale" if state.validity == "stale" else "review_required"
        validity = {"add_evidence": doubted, "lose_support": "stale", "revalidate": "current"}.get(event, "superseded")
        invalidations = state.invalidations + (event in ("add_evidence", "lose_support"))
        return Step(replace(done, validity=validity, invalidations=invalidations), covers=covers)

    def repeatable(self, move: Move) -> bool:
        return True

    def overlapped(self, state: Matter, first: Move, second: Move) -> Collection[Matter]:
        """Both expect the same version, so one at most commits."""
        steps = [self.step(state, move) for move in (first, second)]
        return () if ("revoked",) in (first, second) else [step.state for step in steps if not step.refused] or [state]

    def lifecycle_states(self, state: Matter) -> Mapping[str, tuple[Lifecycle, str | None]]:
        return {"claim": (VERSION, state.validity)}

    def intent_of(self, state: Matter, move: Move) -> Intent:
        in_passing = state.validity == "superseded" and move[0] in ("lose_support", "replace")
        return Intent(operation=domain.admit, at=() if in_passing else None)


class DomainDriver(Driver):
    def __init__(self, s: Stage) -> None:
        super().__init__(s)
        self.matter = given.matter(s)
        documents = [draft(Kind.DOCUMENT, f"support-{number}") for number in range(_SUPPORTS)]
        supports = [each.id for each in given.admitted(s, self.matter, *documents)]
        self.claim: VersionId = given.admitted(s, self.matter, draft(Kind.CLAIM, "claim", rests_on=supports))[0].id

    def prepare(self, move: Move) -> Call[AdmissionReceipt]:
        admit = given.admission(self.s, self.matter, self._mutation(move))
        if move == ("revoked",):
            security.new_epoch(self.s)
        return admit.but(expected_domain_version=1) if move == ("outdated",) else admit

    def _mutation(self, move: Move) -> Mutation:
        match move:
            case ("add_evidence",):
                return write(given.evidence_against(self.claim, self.s.key("letter")))
            case ("lose_support", number):
                return write(draft(Kind.DOCUMENT, f"support-{number}", "Revised."))
            case ("revalidate",):
                return Revalidate(type="revalidate", version_id=self.claim)
            case ("withdraw",):
                return Withdraw(type="withdraw", version_id=self.claim)
        return write(draft(Kind.CLAIM, "claim", "Revised."))

    def observe(self) -> Matter:
        s = self.s
        receipts = s.items(domain.receipts(matter_id=self.matter))
        numbers = [each.resulting_domain_version for each in receipts]
        head = given.domain_version(s, self.matter)
        s.expect("each domain version has one receipt", numbers, equals=list(range(1, head + 1)))
        versions = s.items(domain.versions(matter_id=self.matter))
        return Matter(
            admissions=head,
            validity=next(each.validity for each in versions if each.id == self.claim),
            invalidations=len(s.items(domain.invalidations(matter_id=self.matter, affected_version_id=self.claim))),
            supports_lost=sum(each.kind is Kind.DOCUMENT for each in versions) - _SUPPORTS,
        )


domain_agrees_with_its_model = machine("domain.model", DomainModel(), DomainDriver)
