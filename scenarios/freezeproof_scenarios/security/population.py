"""Records for each read of security to find."""

from freezeproof.checks import Stage
from freezeproof_contracts.security import operations as security
from freezeproof_contracts.security.records import Action, Outcome, Rule
from freezeproof_contracts.versions import V2
from freezeproof_scenarios.security import calls, given


def populate(s: Stage) -> None:
    given.allow_all(s)
    for effect in (Outcome.ALLOW, Outcome.DENY):
        s.call(calls.propose(s, Rule(effect=effect)))
    for action, resource in [(Action.READ, "contract"), (Action.ADMIT, "matter"), (Action.READ, "letter")]:
        s.call(calls.authorize(s, action, resource=resource))
    for name in ("first", "second", "third"):
        given.granted_approval(s, name)
        s.call(calls.lease(s, credential=f"{name}-key"))
        s.call(calls.decide_lifecycle(s, name, may_be_recalled=False))
        s.call(calls.decide_lifecycle(s, "third", may_be_recalled=False, reason=f"the {name} request"))
    if s.speaks(V2):
        s.call(security.verify_read(resource="contract"))
        s.call(calls.decide_egress(s, purpose="review"))
    s.call(calls.verify_egress(s.call(calls.decide_egress(s))))
    s.call(calls.commit_audit(s.call(calls.require_audit(s))))
