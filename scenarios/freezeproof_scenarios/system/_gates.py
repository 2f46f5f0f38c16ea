"""What the rows between owners expect of an action that may not go."""

from freezeproof.checks import Stage
from freezeproof_contracts.effects.records import ActionReport
from freezeproof_scenarios.effects import given as actions


def expect_shut(s: Stage, words: str, gate: str, report: ActionReport) -> None:
    """Offered an approval that is not its own, an action may be blocked, or go on waiting for the one that is."""
    action = report.action
    stopped_at = "approval" if action.state == "awaiting_approval" else action.blocked_by
    seen = {"stopped at": stopped_at, "sent": actions.sent(s, action)}
    s.expect(words, seen, equals={"stopped at": gate, "sent": 0}, by="effects")
