"""Who may see a question, a draft or a payload."""

from typing import Any

from freezeproof.checks import Stage, check
from freezeproof_contracts.application import operations as application
from freezeproof_contracts.operations import Call, Role
from freezeproof_contracts.security.records import Action, Outcome, Rule
from freezeproof_scenarios._named_fields import expect_fields
from freezeproof_scenarios.application import agents, marked
from freezeproof_scenarios.application.given import QUESTION, Journey
from freezeproof_scenarios.security.given import allow_all, deny, policy
from freezeproof_scenarios.security.reading import expect_authorized

_ASKED = "zqxvaskedwordjk"


def reads_of(journey: Journey) -> list[Call[Any]]:
    """Every read that has its result's text."""
    deliveries = [application.delivery(delivery_id=each.id) for each in journey.results()]
    listed = [application.deliveries()] if deliveries else []
    return [
        application.invocation(invocation_id=journey.invocation_id),
        application.invocations(),
        *deliveries,
        *listed,
    ]


@check("application.reads-authorized")
def text_is_read_on_securitys_word(s: Stage) -> None:
    journey = Journey(s, agents.EXTRACT, texts=[marked.TEXT], question=f"{QUESTION} {_ASKED}").through("deliver")
    matter, reads = journey.matter_id, reads_of(journey)
    s.require("each read has the text", len(marked.showing(s, reads)) == len(reads))
    in_the_matter: list[Call[Any]] = [
        application.invocation(invocation_id=journey.invocation_id),
        application.invocations(matter_id=matter),
        application.delivery(delivery_id=journey.results()[0].id),
        application.deliveries(invocation_id=journey.invocation_id),
        application.validity(version_id=journey.version_id),
    ]
    expect_authorized(s, in_the_matter, matter_id=matter)

    cancel = application.cancel(invocation_id=journey.invocation_id)
    writes: list[Call[Any]] = [journey.submitting(), journey.publishing(), cancel, journey.delivering("archive")]
    policy(s, Rule(effect=Outcome.DENY, action=Action.READ, matter_id=matter))
    reads.append(application.publications(invocation_id=journey.invocation_id))
    lists, written = s.clause("lists-hide"), s.clause("writes-hide")
    lists.expect("a list shows no result from a closed matter", marked.showing(s, reads), equals=[])
    lists.expect("nor its question", marked.showing(s, reads, _ASKED), equals=[])
    written.expect("a write shows no result from a closed matter", marked.showing(s, writes), equals=[])
    written.expect("nor another's question", marked.showing(s.as_("colleague"), [cancel], _ASKED), equals=[])

    deny(s, Action.READ, journey.documents[0])
    cited = s.clause("cited-document")
    cited.expect("what cites a closed document is not shown", marked.showing(s, reads), equals=[])
    expect_fields(cited, "and the reply says why", s.call(reads[0]).result, text_removed="not_authorized")


@check("application.reads-authorized")
def a_withheld_draft_is_for_reviewers(s: Stage) -> None:
    journey = Journey(s, agents.LOOKUP, texts=[marked.TEXT]).through("finish")
    deny(s, Action.PUBLISH)
    s.settle("application")
    s.require("the draft is withheld", journey.invocation().state == "withheld")
    reads, drafts = reads_of(journey), s.clause("draft-for-reviewers")

    drafts.expect("the one who asked cannot read it", marked.showing(s, reads), equals=[])
    expect_fields(drafts, "and the reply says why", s.call(reads[0]).result, text_removed="unpublished")
    s.clause("writes-hide").expect("nor get it by asking again", marked.showing(s, [journey.submitting()]), equals=[])
    reviewer, every_read = s.as_("reviewer", roles=[Role.REVIEWER]), [each.operation.id for each in reads]
    drafts.expect("a reviewer can", marked.showing(reviewer, reads), equals=every_read)
    allow_all(s)
    journey.publish()
    drafts.expect("and so can anyone, once it is published", marked.showing(s, reads), equals=every_read)
