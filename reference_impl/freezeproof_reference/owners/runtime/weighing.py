"""Adds to a turn's ending what the controller must know of other owners, since it cannot ask them under its lock."""

from dataclasses import replace

from freezeproof_contracts.model_gateway import operations as gateway
from freezeproof_contracts.runtime.records import FailureClass, Premise
from freezeproof_contracts.versions import V2
from freezeproof_reference.owners.runtime import assessments, lineage, premises, reflection, rules
from freezeproof_reference.owners.runtime.turns import Ending, Output, Setback, Turn, broken, try_again

BARRED = Setback(FailureClass.FORBIDDEN, "the run draws on data that is sealed or ordered purged")


def weigh(turn: Turn, ending: Ending) -> Ending:
    if isinstance(ending, Output):
        ending = weigh_output(turn, ending)
    ending = reflection.consider(turn, ending)
    if isinstance(ending, Setback) and ending.failure is FailureClass.PASSING_FAULT:
        return weigh_retry(turn, ending)
    return ending


def weigh_output(turn: Turn, arrived: Output) -> Ending:
    if not rules.fits_the_contract(arrived.output):
        return Setback(FailureClass.REFUSED, "its output nests too deeply")
    turn.drawn_on.update(lineage.cited_in(arrived.output))
    if turn.refs.admission_receipt_id is None:  # The domain has judged the premises of what it admitted.
        if premises.is_barred(turn):
            return BARRED
        arrived = replace(arrived, differences=list(dict.fromkeys([*arrived.differences, *premises.moved(turn)])))
    if not arrived.differences and (lacking := assessments.unmet(turn.definition.criteria, arrived.output)):
        return try_again(turn, f"its result lacks {', '.join(lacking)}", arrived.output)
    return arrived


def weigh_retry(turn: Turn, setback: Setback) -> Setback:
    if turn.ctx.speaks(V2) and (premises.documents_moved(turn) or premises.sources_moved(turn)):
        return broken("what it draws on has changed since it was first tried", Premise.DOCUMENT)
    return replace(setback, budget_left=turn.ctx.call(gateway.budget(budget_id=turn.budget_id)).remaining)
