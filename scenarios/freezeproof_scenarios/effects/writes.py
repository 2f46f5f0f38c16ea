"""Each writing operation of effects, killed at every boundary."""

from freezeproof.checks import Stage, Write, sweep
from freezeproof_contracts.effects import operations as effects
from freezeproof_contracts.effects.records import ActionReport, Outcome, PreparedAction, RetrySafety
from freezeproof_contracts.security import operations as security
from freezeproof_scenarios.effects import given, outages
from freezeproof_scenarios.effects.population import populate
from freezeproof_scenarios.security.given import allow_all


def _reports(s: Stage) -> list[ActionReport]:
    return [given.report(s, each) for each in given.listed(s)]


def _register_tool(s: Stage) -> Write:
    old = given.tool(s, "registry")
    operations = [given.operation(), given.operation(name="withdraw")]
    return Write(
        effects.register_tool(tool=old.tool, version="2", operations=operations),
        lambda: [s.call(effects.tool(tool=old.tool, version=each)) for each in (old.version, None)],
    )


def _prepare(s: Stage) -> Write:
    allow_all(s)

    def send(action: PreparedAction) -> None:
        if action.approval_id:
            given.approve(s, action)
        given.dispatch(s, action)

    return Write(
        given.proposal(s, given.tool(s, "registry", needs_approval=True)),
        lambda: _reports(s),
        elsewhere=lambda: [each.state for each in s.items(security.approvals())],
        midway=lambda: [(each.action.state, each.attempts) for each in _reports(s)] == [("prepared", [])],
        carry_on=send,
    )


def _dispatch(s: Stage) -> Write:
    allow_all(s)
    action = given.action(s, needs_audit=True, credential="clerk")

    def is_on_its_way() -> bool:
        found = given.report(s, action)
        in_doubt = found.action.state == "attempting" and len(found.attempts) == 1
        unsent = found.action.state == "ready" and not given.sent(s, action)
        return found.receipt is None and (in_doubt or unsent)

    def ending() -> object:
        found = given.report(s, action)
        return [found.action.state, found.action.effect, found.receipt and found.receipt.result]

    return Write(
        given.dispatching(action),
        lambda: _reports(s),
        elsewhere=lambda: given.applied(s, action),
        midway=is_on_its_way,
        ending=ending,
    )


def _cancel(s: Stage) -> Write:
    allow_all(s)
    action = given.action(s)
    return Write(effects.cancel(action_id=action.id), lambda: _reports(s), elsewhere=lambda: given.sent(s, action))


def _record_finding(s: Stage) -> Write:
    allow_all(s)
    action = given.action(s, retry_safety=RetrySafety.MANUAL_ONLY)
    with s.answer(given.SEND.after, 502):
        given.dispatch(s, action)
    s.settle("effects")
    finding = effects.record_finding(
        idempotency_key=s.key(), action_id=action.id, outcome=Outcome.EXECUTED, evidence="By phone."
    )
    return Write(finding, lambda: _reports(s), principal="clerk", elsewhere=lambda: given.sent(s, action))


def _retire_tool(s: Stage) -> Write:
    old = given.tool(s, "registry")
    return Write(given.retiring(old), lambda: s.call(effects.tool(tool=old.tool)))


def _erase(s: Stage) -> Write:
    allow_all(s)
    tool = given.tool(s, "registry")
    done, _ = (s.call(given.proposal(s, tool, sources=["lease"])) for _ in range(2))
    given.dispatch(s, done)
    return Write(effects.erase(subject="lease"), lambda: _reports(s))


SWEEP = sweep(
    "effects.model",
    {
        effects.register_tool: _register_tool,
        effects.prepare: _prepare,
        effects.dispatch: _dispatch,
        effects.cancel: _cancel,
        effects.record_finding: _record_finding,
        effects.retire_tool: _retire_tool,
        effects.erase: _erase,
    },
    populate=populate,
    failures=outages.FAILURES,
)
