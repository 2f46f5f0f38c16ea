"""Which model a request's next attempt goes to, and the record of why."""

from dataclasses import dataclass, replace
from datetime import datetime
from decimal import Decimal

from freezeproof_contracts.model_gateway.records import (
    Candidate,
    Exclusion,
    QualificationState,
    QuotaLevel,
    RequestState,
    RoutingReason,
)
from freezeproof_reference.kit import Unit
from freezeproof_reference.owners.model_gateway import rules
from freezeproof_reference.owners.model_gateway.gates import Clearance
from freezeproof_reference.owners.model_gateway.store import (
    AttemptRow,
    BudgetRow,
    PriceRow,
    QualificationRow,
    QuotaRow,
    RequestRow,
    RoutingRow,
    ShareRow,
)

POLICY_VERSION = "least-tried-then-preferred/1"


@dataclass(frozen=True)
class Option:
    model: QualificationRow
    price: PriceRow
    tries: list[AttemptRow]
    excluded: Exclusion | None = None

    @property
    def retry_at(self) -> datetime | None:
        return self.tries[-1].retry_at if self.tries else None

    @property
    def candidate(self) -> Candidate:
        model = self.model
        return Candidate(
            qualification_id=model.id,
            provider=model.provider,
            model=model.model,
            model_version=model.model_version,
            state=model.state,
            excluded=self.excluded,
        )


def survey(db: Unit, request: RequestRow, refused: dict[str, Exclusion]) -> list[Option]:
    """Every candidate, preferred first. `refused` holds what security has said against some."""
    live = db.all(QualificationRow, QualificationRow.state != QualificationState.SUPERSEDED)
    options = []
    for model in sorted(live, key=lambda each: each.preference):
        price = db.find(PriceRow, provider=model.provider, model=model.model)
        if price and rules.is_candidate(model, request.command):
            option = Option(model, price, [each for each in request.attempts if each.qualification_id == model.id])
            options.append(replace(option, excluded=exclusion(db, request, option) or refused.get(model.id)))
    return options


def exclusion(db: Unit, request: RequestRow, option: Option) -> Exclusion | None:
    command, budget = request.command, db.get(BudgetRow, request.budget_id)
    if not rules.is_qualified(option.model, command, db.now):
        return Exclusion.NOT_QUALIFIED
    if not rules.meets_floor(option.model, request):
        return Exclusion.BELOW_QUALITY_FLOOR
    if not rules.supports(option.model, command):
        return Exclusion.UNSUPPORTED
    if option.price.price.currency != budget.currency:
        return Exclusion.OTHER_CURRENCY
    if rules.was_rejected(option.tries):
        return Exclusion.REJECTED_BEFORE
    if option.retry_at and option.retry_at > db.now:
        return Exclusion.WAITING
    cost = rules.most_cost(command, option.price.price)
    if not rules.fits_budget(cost, budget, request) or not fits_share(db, request, cost):
        return Exclusion.OVER_BUDGET
    if not rules.fits_quota(rules.most_input_tokens(command) + command.max_output_tokens, quota_of(db, request)):
        return Exclusion.OVER_QUOTA
    return None


def fits_share(db: Unit, request: RequestRow, cost: Decimal) -> bool:
    same = {"budget_id": request.budget_id, "step_run_id": request.step_run_id}
    share = db.find(ShareRow, **same) if request.step_run_id else None
    return share is None or sum(map(rules.taken_by, db.all(RequestRow, **same)), cost) <= Decimal(share.limit)


def eligible(options: list[Option]) -> list[Option]:
    """In the order in which to try them."""
    return sorted((each for each in options if each.excluded is None), key=lambda each: len(each.tries))


def quota_of(db: Unit, request: RequestRow) -> QuotaRow | None:
    return db.find(QuotaRow, quota_class=request.quota_class)


def reason_for(request: RequestRow, chosen: Option) -> RoutingReason:
    if not request.attempts:
        return RoutingReason.PREFERRED
    return RoutingReason.RETRY if chosen.tries else RoutingReason.FALLBACK


def explain(db: Unit, request: RequestRow, options: list[Option], reason: RoutingReason) -> RoutingRow:
    quota = quota_of(db, request)
    return db.add(
        RoutingRow(
            request_id=request.id,
            candidates=[each.candidate for each in options],
            reason=reason,
            quota=QuotaLevel.model_validate(quota) if quota else None,
            fallback_policy_version=POLICY_VERSION,
        )
    )


def note_choice(decision: RoutingRow, chosen: Option, clearance: Clearance) -> None:
    decision.chosen = chosen.candidate
    decision.egress_decision_id, decision.security_epoch = clearance.egress.id, clearance.egress.epoch
    decision.secret_lease_id = clearance.credential.lease_id


def cached_answer(db: Unit, request: RequestRow, model: QualificationRow, scoped: bool) -> RequestRow | None:
    if not request.command.use_cache:
        return None
    same = ("principal", "input_hash", "output_schema_hash", "generation_config_hash")
    equal = {name: getattr(request, name) for name in same} | (scope_of(request) if scoped else {})
    earlier = db.find(RequestRow, state=RequestState.SUCCEEDED, answered_by=model.id, erased_at=None, **equal)
    # A purge finds a copy only by the sources of the request that holds it.
    return earlier if earlier and set(earlier.sources or ()) == set(request.sources or ()) else None


def scope_of(request: RequestRow) -> dict[str, object]:
    return {name: getattr(request, name) for name in ("role", "data_class", "matter_id", "prompt_template_version")}
