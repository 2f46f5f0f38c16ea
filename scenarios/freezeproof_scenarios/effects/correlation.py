"""The remote's own id for a call, which may be all that is ever heard of it."""

from dataclasses import replace

from freezeproof.checks import HttpReply, Stage, check
from freezeproof_contracts.effects.records import Confirmation, PreparedAction
from freezeproof_contracts.world.tools import CALL_ID_HEADER, REQUEST_ID_HEADER
from freezeproof_faults.world.tools import Tools
from freezeproof_scenarios.effects import expect, given
from freezeproof_scenarios.effects.given import INQUIRY, SEND
from freezeproof_scenarios.security.given import allow_all

_NAME = "req/7f3a 01"
_NAMED = {REQUEST_ID_HEADER: _NAME}


def _request_ids(s: Stage, action: PreparedAction) -> list[str | None]:
    return [each.remote_request_id for each in given.report(s, action).attempts]


def _expect_asked_by_it(s: Stage, action: PreparedAction) -> None:
    s.world(Tools).tool(action.tool).names_requests = True
    s.settle("effects")
    found, used = expect.executed_once(s, action, Confirmation.RECONCILIATION), s.clause("used-to-ask")
    inquiries = s.calls(INQUIRY.where(lambda each: each.fields.get("action_id") == action.id))
    named = {each.request.headers.get(CALL_ID_HEADER) for each in inquiries}
    used.expect("each inquiry names the call", named, equals={_NAME})
    answered = [each.reply.headers.get(REQUEST_ID_HEADER) for each in inquiries if each.reply]
    noted = [each.remote_request_id for each in found.reconciliations]
    used.expect("its receipt names the remote's answer", noted[-1:], equals=answered[-1:])


@check("effects.request-id-early")
def the_id_is_stored_before_the_body_comes(s: Stage) -> None:
    allow_all(s)
    action, early = given.action(s), s.clause("stored-before-body")

    with s.answer(SEND.after, replace(HttpReply.json({"status": "executed"}, headers=_NAMED), stalls=True)):
        sending = s.start(given.dispatching(action))
        s.eventually(lambda: sending.done or _request_ids(s, action) == [_NAME])
        seen = {"ids": _request_ids(s, action), "still waiting": not sending.done}
        s.kill()
    s.restart()

    early.expect("the id is stored while the body is awaited", seen, equals={"ids": [_NAME], "still waiting": True})
    early.expect("it outlasts the crash", _request_ids(s, action), equals=[_NAME])
    _expect_asked_by_it(s, action)


@check("effects.request-id-early")
def an_error_has_an_id_too(s: Stage) -> None:
    allow_all(s)
    action, kept = given.action(s), s.clause("kept-on-error")

    with s.answer(SEND.after, HttpReply.json({}, 502, _NAMED)), s.answer(INQUIRY, 503):
        found = given.dispatch(s, action)

    kept.expect("the attempt has the id", _request_ids(s, action), equals=[_NAME])
    expect.in_doubt(kept, found)
    _expect_asked_by_it(s, action)
