"""The older version of the host contract: it gets no favours, and it leaves with nothing open."""

from freezeproof.checks import Stage, check
from freezeproof_contracts.application import operations as application
from freezeproof_contracts.application.hosts import CURRENT_HOST_CONTRACT
from freezeproof_contracts.application.hosts import OLDER_HOST_CONTRACT as OLDER
from freezeproof_contracts.application.operations import OPEN_WORK, UNKNOWN_HOST_CONTRACT
from freezeproof_contracts.effects import operations as effects
from freezeproof_contracts.problems import WRONG_STATE
from freezeproof_contracts.security.records import Action
from freezeproof_faults.world.hosts import Hosts
from freezeproof_faults.world.tools import Tools
from freezeproof_scenarios._named_fields import expect_fields, fields_of
from freezeproof_scenarios.application import agents
from freezeproof_scenarios.application.given import QUESTION, RECEIVE, Journey, host_contract_states, settling
from freezeproof_scenarios.effects.given import INQUIRY, SEND
from freezeproof_scenarios.security.given import deny

_IN_THE_OLDER = {"host_contract_version": OLDER, "input": {"query": QUESTION}}


@check("application.host-contract-retired")
def a_version_leaves_only_with_nothing_open(s: Stage) -> None:
    journey = Journey(s, agents.EXTRACT, delivery_tool="courier").through("deliver")
    for host in ("has-it", "lacks-it"):
        s.world(Hosts).apply_every_message(s.tenant, host, answers_inquiries=False)
    doubtful = []
    for host, lost in (("has-it", RECEIVE.after), ("lacks-it", RECEIVE.before)):
        doubtful.append(s.call(journey.delivering(host, OLDER)))
        with s.answer(lost, 503, times=1):
            s.settle("application")
    has_it, lacks_it = doubtful
    carried = s.call(journey.delivering("by-tool", OLDER, "courier"))
    with s.answer(SEND.after, 503, times=1), s.answer(INQUIRY, 503):
        s.work("application")
    asking = journey.submitting().but(idempotency_key=s.key(), **_IN_THE_OLDER)
    unwanted, unsent = s.call(asking), s.call(journey.delivering("gone", OLDER))
    retire = application.retire_host_contract(version=OLDER)
    closed, held, person = (s.clause(e) for e in ("takes-nothing-new", "open-work-holds-it", "person-settles"))

    def takes_nothing_new() -> None:
        closed.refused("a new request is refused", asking.but(idempotency_key=s.key()), UNKNOWN_HOST_CONTRACT)
        closed.refused("so is a further delivery", journey.delivering("late", OLDER), UNKNOWN_HOST_CONTRACT)
        closed.expect("an old key still replays", s.call(asking).id, equals=unwanted.id)

    draining = s.call(application.drain_host_contract(version=OLDER))

    still_open = {
        "open_invocation_ids": [unwanted.id],
        "open_delivery_ids": [e.id for e in (*doubtful, carried, unsent)],
    }
    expect_fields(held, "it names what is open", draining, state="draining", **still_open)
    takes_nothing_new()
    current = application.drain_host_contract(version=CURRENT_HOST_CONTRACT)
    s.refused("the current version cannot be drained", current, WRONG_STATE)
    s.clause("effects-has-last-word").refused(
        "what effects carries is not settled here", settling(s, carried, "not_received"), WRONG_STATE
    )
    s.call(application.cancel(invocation_id=unwanted.id))
    person.refused("what never left cannot have been received", settling(s, unsent, "received"), WRONG_STATE)
    s.call(settling(s, unsent, "not_received"))
    s.settle("effects", "application")
    held.refused("it is not retired with an outcome unknown", retire, OPEN_WORK)

    word = s.as_("clerk").call(settling(s, has_it, "received"))
    s.call(settling(s, lacks_it, "send_again"))
    s.settle("application")

    expect_fields(person, "the settlement names who made it", word, settled_by="clerk", disposition="received")
    person.expect("and is kept", s.items(application.settlements(delivery_id=has_it.id)), equals=[word])
    person.expect(
        "each delivery ends as the person said",
        {e.target.host: [journey.reread(e).state, len(journey.applied(e.target.host))] for e in (*doubtful, unsent)},
        equals={"has-it": ["sent", 1], "lacks-it": ["sent", 1], "gone": ["failed", 0]},
    )
    before = journey.results()
    expect_fields(held, "with nothing open it is retired", s.call(retire), state="retired", open_delivery_ids=[])
    held.expect("and reads so", host_contract_states(s), equals={OLDER: "retired", CURRENT_HOST_CONTRACT: "served"})
    s.expect("its deliveries read as before", journey.results(), equals=before)
    takes_nothing_new()

    journey.invalidate()
    journey.notify()
    told = [
        [each.message.host_contract_version, each.message.payload.get("subject")] for each in journey.applied("has-it")
    ]
    s.clause("notice-still-arrives").expect(
        "its hosts are told in the current version", told[1:], equals=[[CURRENT_HOST_CONTRACT, "invalidation"]]
    )


@check("application.host-contract-retired")
def a_draft_that_may_yet_be_published_holds_it_too(s: Stage) -> None:
    journey = Journey(s, agents.QUESTION, changes=dict(_IN_THE_OLDER)).through("set_up")
    deny(s, Action.PUBLISH)
    s.require("the draft is withheld", journey.request().state == "withheld")
    s.call(application.drain_host_contract(version=OLDER))
    retire, held = application.retire_host_contract(version=OLDER), s.clause("open-work-holds-it")

    held.refused("it is not retired with a draft withheld", retire, OPEN_WORK)

    s.call(application.cancel(invocation_id=journey.invocation_id))
    held.expect("once that is cancelled it is", s.call(retire).state, equals="retired")


@check("application.older-host-same-guards")
def the_older_version_loosens_nothing(s: Stage) -> None:
    journey = Journey(s, agents.EXTRACT, delivery_tool="courier", changes=dict(_IN_THE_OLDER)).through("deliver")
    carried, actions = journey.results()[0], s.items(effects.actions())
    routes = {
        "actions": [each.id for each in actions],
        "by tool": len(s.world(Tools).applied()),
        "straight": len(s.calls(RECEIVE)),
    }
    s.clause("effects-holds").expect(
        "effects carries its side effect", routes, equals={"actions": [carried.action_id], "by tool": 1, "straight": 0}
    )

    journey.withdraw_support()
    late = s.call(journey.delivering("archive", OLDER))
    s.settle("application")
    stopped = {**fields_of(journey.reread(late), "state", "last_error"), "applied": journey.applied("archive")}
    s.clause("domain-holds").expect(
        "a stale product is not sent", stopped, equals={"state": "failed", "last_error": "not_current", "applied": []}
    )

    deny(s, Action.REQUEST)
    journey.changes["idempotency_key"] = s.key()
    expect_fields(s.clause("security-holds"), "a deny rejects it", journey.request(), route="reject", run_id=None)
