"""Mistakes with a step run's share of a budget."""

from decimal import Decimal

from freezeproof_mutants import Original, mutant
from freezeproof_reference.kit import Unit
from freezeproof_reference.owners.model_gateway import routing
from freezeproof_reference.owners.model_gateway.store import RequestRow, ShareRow


@mutant("model-gateway.step-share/together", replaces=routing.fits_share, violates="the next finds too little left")
def each_request_has_the_whole_share(original: Original, db: Unit, request: RequestRow, cost: Decimal) -> bool:
    """A share is compared with one call's cost, and not with what the step run has taken."""
    share = db.find(ShareRow, budget_id=request.budget_id, step_run_id=request.step_run_id)
    return share is None or cost <= Decimal(share.limit)
