"""What every row about authorized reads asserts."""

from collections.abc import Sequence
from typing import Any

from freezeproof.checks import Stage, call
from freezeproof_contracts.ids import MatterId
from freezeproof_contracts.operations import Call
from freezeproof_contracts.problems import UNAVAILABLE, Cause, Problem
from freezeproof_contracts.security import operations as security
from freezeproof_contracts.security.records import Action, Outcome, Rule
from freezeproof_faults.world.policy import PolicySource
from freezeproof_scenarios.security import given

READER = "reader"


def expect_authorized(s: Stage, reads: Sequence[Call[Any]], *, matter_id: MatterId | None = None) -> None:
    """That each read is refused to one who may not read, and answered once they may. It leaves all allowed.

    The row needs the clauses `suspended`, `denied` and `fails-closed`. With `matter_id`, the matter of all that is
    read, it needs `by-matter` too. The assertions read `<operation> is refused ...`, for a mutant's `violates`.
    """
    given.allow_all(s)
    reader = s.as_(READER)

    def expect_refused(clause: str, when: str, cause: Cause) -> None:
        for read in reads:
            reader.clause(clause).refused(f"{read.operation.name} is refused {when}", read, cause)

    def expect_answered(who: Stage, clause: str, when: str) -> None:
        for read in reads:
            outcome = who.attempt(read)
            refusal = outcome if isinstance(outcome, Problem) else None
            s.clause(clause).expect(f"{read.operation.name} is answered {when}", refusal, equals=None)

    for read in reads:  # So that an owner which remembers an allow has one to remember.
        reader.call(read)

    given.suspend(s, READER)
    expect_refused("suspended", "to a suspended principal", security.NOT_AUTHORIZED)
    given.reinstate(s, READER)

    given.policy(s, Rule(effect=Outcome.DENY, action=Action.READ, principal=READER))
    expect_refused("denied", "to a principal whom the policy denies reading", security.NOT_AUTHORIZED)
    expect_answered(s, "denied", "to another principal")

    if matter_id:
        given.policy(s, Rule(effect=Outcome.DENY, action=Action.READ, matter_id=matter_id))
        expect_refused("by-matter", "when the policy closes its matter", security.NOT_AUTHORIZED)
        given.policy(s, Rule(effect=Outcome.DENY, action=Action.READ, matter_id=MatterId(s.key("other-matter"))))
        expect_answered(reader, "by-matter", "when the policy closes another matter")

    given.allow_all(s)
    expect_answered(reader, "suspended", "once the principal may read again")

    # Last, since a cut that nobody runs into ends the check.
    with s.cut(call(PolicySource).before):
        expect_refused("fails-closed", "while the policy source gives no answer", UNAVAILABLE)
