"""Which providers may be sent an invocation's text. Security decides."""

import uuid
from collections.abc import Sequence

from freezeproof_contracts.capability.operations import Invoke
from freezeproof_contracts.capability.records import Failure
from freezeproof_contracts.ids import EgressDecisionId
from freezeproof_contracts.problems import Refusal
from freezeproof_contracts.security import operations as security
from freezeproof_contracts.security.records import Destination
from freezeproof_contracts.versions import V2
from freezeproof_reference.kit import Context
from freezeproof_reference.owners.capability.access import subjects_of
from freezeproof_reference.owners.capability.judging import Fault
from freezeproof_reference.owners.capability.store import BindingRow, InvocationRow

_MOST_CANDIDATES = 100


def destination_of(binding: BindingRow) -> Destination:
    return Destination(provider=binding.provider, region=binding.region, processing_class=binding.processing_class)


def first_allowed(
    ctx: Context, bindings: Sequence[BindingRow], work: Invoke | InvocationRow
) -> tuple[BindingRow, EgressDecisionId]:
    """The bindings are of one version."""
    decision = ctx.call(
        security.decide_egress(
            idempotency_key=uuid.uuid4().hex,
            data_class=bindings[0].version.definition.data_class,
            scope=work.matter_id,
            matter_id=work.matter_id,
            sources=subjects_of(work),
            candidates=list(dict.fromkeys(map(destination_of, bindings)))[:_MOST_CANDIDATES],
        )
    )
    for binding in bindings:
        if destination_of(binding) in decision.allowed:
            return binding, decision.id
    raise security.EGRESS_DENIED("the data may go to no provider that is eligible")


def fault_before_turn(ctx: Context, row: InvocationRow) -> Fault | None:
    if not ctx.speaks(V2) or still_holds(ctx, row):
        return None
    try:
        first_allowed(ctx, [row.binding], row)
    except Refusal as refusal:
        if refusal.problem.status != security.EGRESS_DENIED.status:
            raise
        return Fault(Failure.NOT_AUTHORIZED, "the data may no longer go to the provider")
    return None


def still_holds(ctx: Context, row: InvocationRow) -> bool:
    """Only within the call that began it: a new decision also asks whether the principal is in good standing."""
    if row.egress_decision_id is None or row.fence > 1:
        return False
    place, data_class = dict(destination_of(row.binding)), row.definition.data_class
    try:
        ctx.call(security.verify_egress(egress_decision_id=row.egress_decision_id, data_class=data_class, **place))
    except Refusal as refusal:
        if not refusal.is_(*security.EGRESS_REFUSALS):
            raise
        return False
    return True
