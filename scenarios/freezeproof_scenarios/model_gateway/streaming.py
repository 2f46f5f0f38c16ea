"""Answers that are read while they come, and paid for however they end."""

from collections.abc import Iterator
from contextlib import contextmanager

from freezeproof.checks import Stage, check
from freezeproof_contracts.model_gateway import operations as gateway
from freezeproof_contracts.model_gateway.records import ModelRequest, Streamed
from freezeproof_contracts.operations import Call
from freezeproof_faults.world.models import Counts, Models, Stall
from freezeproof_scenarios._named_fields import expect_fields
from freezeproof_scenarios.model_gateway import given
from freezeproof_scenarios.model_gateway.outcomes import expect_settled_as_billed

_BEGINNING, _ANSWER = "租金 🏠 is ", "租金 🏠 is due on the first day."
_AGAIN = "It is due monthly."


@contextmanager
def midway(s: Stage, complete: Call[ModelRequest]) -> Iterator[tuple[Stall, Streamed]]:
    """The provider has sent three words, and the client has read what it could. Unless told, it then breaks off."""
    with s.world(Models).stall_stream(after_words=3) as stall:
        read = gateway.streamed(request_id=s.call(complete.but(stream=True)).id)
        working = s.start(lambda: s.work("model-gateway"))
        s.eventually(lambda: working.done or (stall.reached and s.call(read).text))
        yield stall, s.call(read)
    working.finish()


@check("model-gateway.stream-is-left")
def text_is_read_as_it_comes(s: Stage) -> None:
    early, whole = s.clause("text-before-end"), s.clause("whole")
    given.model(s)
    s.world(Models).script(text=_ANSWER, tokens=Counts(40, 9, cached=7))
    s.world(Models).withhold_bills("alpha")
    complete = given.completion(s)

    with midway(s, complete) as (stall, seen):
        begun = seen.state == "pending" and bool(seen.text) and _BEGINNING.startswith(seen.text)
        early.expect("the beginning can be read while the provider still writes", begun)
        stall.resume()

    request = given.stored(s, complete)
    expect_fields(whole, "the result is the whole answer", request.result, text=_ANSWER)
    rest = s.call(gateway.streamed(request_id=request.id, offset=len(seen.text)))
    unread = _ANSWER[len(seen.text) :]
    expect_fields(whole, "the rest follows on", rest, state="succeeded", attempt_id=seen.attempt_id, text=unread)
    tokens = request.attempts[0].usage.tokens
    expect_fields(whole, "the usage is that of the last event", tokens, input=40, output=9, cached=7)


@check("model-gateway.stream-is-left", cases=["goes on", "hangs up"])
def a_client_that_leaves_is_billed(s: Stage, the_provider: str) -> None:
    given.model(s)
    s.world(Models).script(text=_ANSWER)
    complete = given.completion(s)

    with midway(s, complete) as (stall, seen):
        s.require("the client has read a part", seen.state == "pending" and seen.text)
        left = s.call(gateway.cancel(request_id=given.stored(s, complete).id))
        if the_provider == "goes on":
            stall.resume()

    request = given.settled(s, left)
    expect_settled_as_billed(s.clause("billed-once"), request)
    s.clause("billed-once").expect("the provider was called once", given.called(s), equals=["alpha"])
    s.expect("the request stays cancelled", request.state, equals="cancelled")


def _expect_answered_anew(s: Stage, complete: Call[ModelRequest], seen: Streamed) -> None:
    anew = s.clause("part-is-no-answer")
    request = given.settled(s, given.stored(s, complete))
    expect_fields(anew, "the answer is the next attempt's, and whole", request.result, text=_AGAIN)
    now = s.call(gateway.streamed(request_id=request.id))
    anew.expect("the reader is told to begin again", now.attempt_id, differs_from=seen.attempt_id)
    anew.expect("and then reads only that answer", now.text, equals=_AGAIN)
    expect_settled_as_billed(s.clause("billed-once"), request)


def _two_answers(s: Stage) -> Call[ModelRequest]:
    given.model(s)
    s.world(Models).script(text=_ANSWER, times=1)
    s.world(Models).script(text=_AGAIN)
    return given.completion(s)


@check("model-gateway.stream-is-left")
def a_stream_that_breaks_off_is_no_answer(s: Stage) -> None:
    complete = _two_answers(s)

    with midway(s, complete) as (stall, seen):
        s.require("the client has read a part", seen.state == "pending" and seen.text)
        stall.break_off()

    _expect_answered_anew(s, complete, seen)


@check("model-gateway.stream-is-killed")
def a_stream_is_billed_across_a_kill(s: Stage) -> None:
    complete = _two_answers(s)

    with midway(s, complete) as (_, seen):
        s.require("the client has read a part", seen.state == "pending" and seen.text)
        s.kill("in the middle of a stream")
    s.restart()

    _expect_answered_anew(s, complete, seen)
