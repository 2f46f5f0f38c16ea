"""One tenant's ids mean nothing in another."""

from collections.abc import Mapping
from typing import Any

from freezeproof.checks import Stage, check
from freezeproof_contracts.operations import Call
from freezeproof_contracts.problems import NOT_FOUND, Problem
from freezeproof_contracts.security import operations as security
from freezeproof_contracts.security.records import Outcome, Rule
from freezeproof_scenarios._named_fields import expect_fields
from freezeproof_scenarios.security import calls, given


@check("security.cross-tenant")
def another_tenants_ids_are_as_unknown_as_made_up_ones(s: Stage) -> None:
    stranger = s.as_(tenant="tenant-b")
    given.allow_all(s)
    given.allow_all(stranger)
    reads, writes = _calls_with_ids(s)
    answers = [s.call(each) for each, _ in reads]  # This also warms any cache.

    for call, field in (*reads, *writes):
        real, name = str(call.payload()[field]), call.operation.name
        outcome = stranger.clause("refused").attempt(call)
        s.clause("refused").expect(
            f"{name} is refused to another tenant", isinstance(outcome, Problem) and outcome.status < 500
        )
        unknown = stranger.attempt(call.but(**{field: "made-up"}))
        seen, wanted = outcome.model_dump_json(), unknown.model_dump_json().replace("made-up", real)
        s.clause("no-sign").expect(f"{name} gives no sign of whether the id exists", seen, equals=wanted)

    lists: Mapping[str, Call[Any]] = {
        "authorizations": security.authorizations(),
        "approvals": security.approvals(),
        "leases": security.secret_leases(),
        "withheld subjects": security.withheld(),
    }
    for name, listing in lists.items():
        s.clause("no-sign").expect(f"the other tenant's list of {name} is empty", stranger.items(listing), equals=[])
    history = stranger.attempt(security.lifecycle_decisions(subject="sealed-letter"))
    found = history.code if isinstance(history, Problem) else history.items
    s.clause("no-sign").expect("it finds no decision on the subject", found, one_of=[[], NOT_FOUND.code])
    given.deny(stranger)
    stranger.call(calls.decide_lifecycle(stranger, "sealed-letter"))
    stranger.call(calls.decide_lifecycle(stranger, "sealed-letter"))
    s.clause("refused").expect(
        "nothing that it did touched the first", [s.attempt(each) for each, _ in reads], equals=answers
    )
    s.clause("refused").expect("whose subject is still withheld", len(s.items(security.withheld())), equals=1)
    for call, _ in writes:
        s.call(call)


@check("security.cross-tenant")
def policies_and_keys_are_the_tenants_own(s: Stage) -> None:
    stranger = s.as_(tenant="tenant-b")
    given.allow_all(s)
    asking = calls.authorize(s)
    allow = s.call(asking)

    theirs = stranger.call(asking)

    s.expect("the same key gives another decision", theirs.id, differs_from=allow.id)
    expect_fields(s, "under the other tenant's own rules", theirs, outcome=Outcome.DENY, epoch=0)
    s.expect("the first is unchanged", s.attempt(asking), equals=allow)


def _calls_with_ids(s: Stage) -> tuple[list[tuple[Call[Any], str]], list[tuple[Call[Any], str]]]:
    """Reads and writes that succeed for their own tenant, in this order, each with the field that holds its id."""
    shadow, unwanted = s.call(calls.propose(s, Rule(effect=Outcome.ALLOW))), s.call(calls.propose(s))
    allow, egress, lease = s.call(calls.authorize(s)), s.call(calls.decide_egress(s)), s.call(calls.lease(s))
    granted, required = given.granted_approval(s, "payment"), s.call(calls.request_approval(s, submit=False))
    requirement = s.call(calls.require_audit(s))
    receipt = s.call(calls.commit_audit(requirement))
    s.call(calls.decide_lifecycle(s, "sealed-letter", may_be_recalled=False))
    return [
        (security.policy(policy_version_id=shadow.id), "policy_version_id"),
        (security.shadow_differences(policy_version_id=unwanted.id), "policy_version_id"),
        (security.authorization(authorization_id=allow.id), "authorization_id"),
        (calls.verify(allow), "authorization_id"),
        (security.approval(approval_id=granted.id), "approval_id"),
        (calls.verify_approval(granted), "approval_id"),
        (security.egress_decision(egress_decision_id=egress.id), "egress_decision_id"),
        (calls.verify_egress(egress), "egress_decision_id"),
        (security.secret_lease(lease_id=lease.id), "lease_id"),
        (security.audit_requirement(requirement_id=requirement.id), "requirement_id"),
        (calls.verify_audit(receipt), "receipt_id"),
        (security.lifecycle(subject="sealed-letter"), "subject"),
    ], [
        (security.revoke_authorization(authorization_id=allow.id), "authorization_id"),
        (security.submit_approval(approval_id=required.id), "approval_id"),
        (calls.grant(s, required), "approval_id"),
        (security.revoke_approval(approval_id=granted.id), "approval_id"),
        (calls.use(lease), "lease_id"),
        (security.revoke_lease(lease_id=lease.id), "lease_id"),
        (calls.commit_audit(requirement), "requirement_id"),
        (security.retry_purge(subject="sealed-letter"), "subject"),
        (security.retire_policy(policy_version_id=unwanted.id), "policy_version_id"),
        (security.activate_policy(policy_version_id=shadow.id), "policy_version_id"),
    ]
