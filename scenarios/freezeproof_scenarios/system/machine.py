"""Makes the moves of the model across owners, and holds what each owner says against the others and the ledgers."""

from collections.abc import Callable
from typing import Any

from freezeproof.checks import Driver, Move, Stage, machine
from freezeproof_contracts.application import operations as application
from freezeproof_contracts.domain import operations as domain
from freezeproof_contracts.domain.records import Kind
from freezeproof_contracts.effects import operations as effects
from freezeproof_contracts.effects.records import IN_DOUBT
from freezeproof_contracts.operations import Call
from freezeproof_contracts.runtime import operations as runtime
from freezeproof_contracts.security.records import Action
from freezeproof_faults.world.tools import Tools
from freezeproof_scenarios.domain import given as facts
from freezeproof_scenarios.effects.given import INQUIRY, SEND
from freezeproof_scenarios.runtime import given as runs
from freezeproof_scenarios.security.given import allow_all, deny
from freezeproof_scenarios.system.model import Case, Journeys
from freezeproof_scenarios.system.whole import FILED_EXTRACT, WholeJourney

_RUN_STATES = {"waiting_for_input": "asked", "completed": "completed"}


class JourneyDriver(Driver):
    def __init__(self, s: Stage) -> None:
        super().__init__(s)
        self.journey = WholeJourney(s, FILED_EXTRACT).through("draft")
        self.run = self.journey.run()
        self.denied = "nothing"

    def prepare(self, move: Move) -> Call[Any] | Callable[[], object]:
        s, journey = self.s, self.journey
        match move:
            case ("answer",):
                return runs.resuming(s, self.run)
            case ("cancel",):
                return application.cancel(invocation_id=journey.invocation_id)
            case ("contradict",):
                return facts.admission(s, journey.matter_id, facts.evidence_against(journey.version_id))
            case ("acknowledge",):
                return journey.acknowledging(journey.notices()[0])
            case ("run",):
                return lambda: s.settle("runtime", "effects")
            case ("deliver",):
                return self._deliver
            case ("notify",):
                return lambda: s.settle("domain")
            case ("wait",):
                return lambda: s.advance(s.lifetime)
            case ("revoke", action):
                self.denied = action
                allow_all(s) if action == "nothing" else deny(s, Action(action))
            case _:
                with s.answer(SEND.after, 502), s.answer(INQUIRY, 503):
                    s.work("runtime")
        return lambda: None  # These were made whole, so a kill finds the backend idle.

    def _deliver(self) -> None:
        """Application looks at a run that goes on for as long as it does, so its work never settles."""
        self.s.advance(max(self.s.limits.lease_seconds, self.s.limits.retry_seconds) + 1)
        self.s.work("application")

    def observe(self) -> Case:
        s, journey = self.s, self.journey
        run, actions = s.call(runtime.run(run_id=self.run.id)), s.items(effects.actions())
        products = s.items(domain.versions(matter_id=journey.matter_id, kind=Kind.WORK_PRODUCT))
        filed = [each.call.action_id for each in s.world(Tools).applied()]
        s.expect("one product at most is admitted", len(products), at_most=1, by="runtime")
        if run.outcome:
            s.expect(
                "a run that has ended reports what it really did",
                {
                    "admissions": run.outcome.admission_receipt_ids,
                    "effects": [each.action_id for each in run.outcome.effects if each.executed],
                },
                equals={"admissions": [each.receipt_id for each in products], "effects": filed},
                by="runtime",
            )

        known = {"unknown" if each.effect in IN_DOUBT else str(each.effect) for each in actions}
        heard = [each.message.payload["subject"] for each in journey.applied()]
        notices = journey.notices()
        return Case(
            request=journey.invocation().state.value,
            run=str(run.stop_reason or _RUN_STATES.get(run.state, "going")),
            product=products[0].validity.value if products else "none",
            effect=next((each for each in ("unknown", "executed") if each in known), "none"),
            denied=self.denied,
            filed=len(filed),
            delivered=heard.count("work_product"),
            notices=len(notices),
            told=heard.count("invalidation"),
            acknowledged=any(each.observation == "acknowledged" for each in notices),
        )


MACHINE = machine("system.cancel-is-not-rollback", Journeys(), JourneyDriver)
