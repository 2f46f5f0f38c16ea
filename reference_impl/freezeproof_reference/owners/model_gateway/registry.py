"""The operations on models, prices, quotas and budgets."""

from freezeproof_contracts.evaluation import operations as evaluation
from freezeproof_contracts.model_gateway import operations as gateway
from freezeproof_contracts.model_gateway.lifecycles import QUALIFICATION
from freezeproof_contracts.model_gateway.records import (
    Budget,
    Estimate,
    Measurement,
    Price,
    PriceVersion,
    Qualification,
    QualificationState,
    Quota,
    Share,
)
from freezeproof_contracts.problems import NOT_FOUND, UNAVAILABLE, Refusal
from freezeproof_contracts.versions import V2
from freezeproof_reference.kit import Context, Handlers, Key, Unit, require_transition, same_fields
from freezeproof_reference.owners.model_gateway import gates, provider, retiring, rules
from freezeproof_reference.owners.model_gateway.store import (
    LOCK,
    AttemptRow,
    BudgetRow,
    PriceRow,
    QualificationRow,
    QuotaRow,
    ShareRow,
    money,
)

handles = Handlers()
MODELS = Key(QualificationRow, lambda row, command: dict(row.command) == dict(command))
PRICES = Key(PriceRow, same_fields)
BUDGETS = Key(BudgetRow, same_fields)


@handles(gateway.register_model)
def register_model(ctx: Context, command: gateway.RegisterModel) -> Qualification:
    with ctx.read() as db:
        earlier = MODELS.replayed(db, command)
    if earlier:
        return Qualification.model_validate(earlier)
    check_evidence(ctx, command)
    with ctx.write(LOCK) as db:
        return Qualification.model_validate(MODELS.replayed(db, command) or register(db, command))


def check_evidence(ctx: Context, command: gateway.RegisterModel) -> None:
    if command.evidence_id is None:
        return
    try:
        evidence = ctx.call(evaluation.release_evidence(release_evidence_id=command.evidence_id))
    except Refusal as refusal:
        if refusal.is_(NOT_FOUND):
            raise gateway.BAD_EVIDENCE("evaluation does not know it") from None
        raise
    rules.require_fitting_evidence(evidence, command)
    if ctx.speaks(V2):
        rules.require_same_provider(evidence, command)
        rules.require_same_configuration(evidence, command)
        rules.require_measured_roles(evidence, command)
        rules.require_earned_quality(evidence, command)


def register(db: Unit, command: gateway.RegisterModel) -> QualificationRow:
    retiring.require_in_use(db, command.provider)
    if previous := db.find(QualificationRow, provider=command.provider, model=command.model):
        previous.state = QualificationState.SUPERSEDED
    add_price(db, command.provider, command.model, command.price)
    return db.add(
        QualificationRow(
            **command.model_dump(exclude={"price", "valid_seconds", "dimensions", "provider_version", "settings"}),
            command=command,
            measurement=Measurement.NOT_RUN,
            state=QualificationState.UNKNOWN,
        )
    )


@handles(gateway.qualify)
def qualify(ctx: Context, ref: gateway.QualificationRef) -> Qualification:
    with ctx.write(LOCK) as db:
        model = db.get(QualificationRow, ref.qualification_id)
        require_transition(QUALIFICATION, model.state, "qualify")
        if model.state is QualificationState.QUALIFIED:
            return Qualification.model_validate(model)
        model.probes += 1  # So that this probe takes a lease of its own.
    measurement = measure(ctx, model)
    with ctx.write(LOCK) as db:
        model = db.get(QualificationRow, ref.qualification_id)
        require_transition(QUALIFICATION, model.state, "qualify")
        if model.state is QualificationState.UNKNOWN:
            model.measurement = measurement
            if measurement is Measurement.PASSED:
                model.state = QualificationState.QUALIFIED
                model.valid_from, model.valid_until = db.now, ctx.after(model.command.valid_seconds)
    return Qualification.model_validate(model)


def measure(ctx: Context, model: QualificationRow) -> Measurement:
    try:
        credential = gates.lease_credential(ctx, f"qualify/{model.id}/{model.probes}", model.credential)
        return provider.probe(ctx, model, credential.secret) if credential else Measurement.BLOCKED
    except Refusal as refusal:
        if refusal.is_(UNAVAILABLE):
            return Measurement.BLOCKED
        raise


@handles(gateway.restrict)
def restrict(ctx: Context, ref: gateway.QualificationRef) -> Qualification:
    return move(ctx, ref, "restrict", QualificationState.RESTRICTED)


@handles(gateway.disable)
def disable(ctx: Context, ref: gateway.QualificationRef) -> Qualification:
    return move(ctx, ref, "disable", QualificationState.DISABLED)


def move(ctx: Context, ref: gateway.QualificationRef, event: str, target: QualificationState) -> Qualification:
    with ctx.write(LOCK) as db:
        model = db.get(QualificationRow, ref.qualification_id)
        require_transition(QUALIFICATION, model.state, event)
        model.state = target
    return Qualification.model_validate(model)


@handles(gateway.set_price)
def set_price(ctx: Context, command: gateway.SetPrice) -> PriceVersion:
    with ctx.write(LOCK) as db:
        if row := PRICES.replayed(db, command):
            return PriceVersion.model_validate(row)
        if not db.find(QualificationRow, provider=command.provider, model=command.model):
            raise NOT_FOUND("no such model is registered")
        row = add_price(db, command.provider, command.model, command.price, command.idempotency_key)
        return PriceVersion.model_validate(row)


def add_price(db: Unit, provider: str, model: str, price: Price, key: str | None = None) -> PriceRow:
    number = db.count(PriceRow, provider=provider, model=model) + 1
    return db.add(PriceRow(idempotency_key=key, provider=provider, model=model, number=number, price=price))


@handles(gateway.estimate)
def estimate(ctx: Context, ref: gateway.AttemptRef) -> Estimate:
    with ctx.read() as db:
        attempt = db.get(AttemptRow, ref.attempt_id)
        price = latest_price(db, attempt)
    tokens = attempt.usage.tokens
    cost = None if tokens.input is None or tokens.output is None else money(rules.cost_of(tokens, price.price))
    return Estimate(attempt_id=attempt.id, price_version_id=price.id, currency=price.price.currency, cost=cost)


def latest_price(db: Unit, attempt: AttemptRow) -> PriceRow:
    return db.all(PriceRow, provider=attempt.provider, model=attempt.model)[-1]


@handles(gateway.set_quota)
def set_quota(ctx: Context, command: gateway.SetQuota) -> Quota:
    with ctx.write(LOCK) as db:
        row = db.find(QuotaRow, quota_class=command.quota_class) or db.add(QuotaRow(**dict(command)))
        row.token_limit = command.token_limit
    return Quota.model_validate(row)


@handles(gateway.open_budget)
def open_budget(ctx: Context, command: gateway.OpenBudget) -> Budget:
    with ctx.write(LOCK) as db:
        row = BUDGETS.replayed(db, command) or db.add(BudgetRow(**dict(command)))
        return Budget.model_validate(row)


@handles(gateway.set_share)
def set_share(ctx: Context, command: gateway.SetShare) -> Share:
    with ctx.write(LOCK) as db:
        db.get(BudgetRow, command.budget_id)
        row = db.find(ShareRow, budget_id=command.budget_id, step_run_id=command.step_run_id)
        row = row or db.add(ShareRow(**dict(command)))
        row.limit = command.limit
    return Share.model_validate(row)


@handles(gateway.share)
def share(ctx: Context, query: gateway.ShareRef) -> Share:
    with ctx.read() as db:
        row = db.find(ShareRow, **dict(query))
    if row is None:
        raise NOT_FOUND("this step run has no share of the budget")
    return Share.model_validate(row)


@handles(gateway.quota)
def quota(ctx: Context, query: gateway.QuotaRef) -> Quota:
    with ctx.read() as db:
        row = db.find(QuotaRow, quota_class=query.quota_class)
    if row is None:
        raise NOT_FOUND("this class has no quota")
    return Quota.model_validate(row)


handles.read(gateway.budget, BudgetRow)
handles.page(gateway.qualifications, QualificationRow)
