"""The stock OpenAI client, over HTTP, against the stand-in model alone and against the world's provider."""

import json
import threading
from contextlib import ExitStack
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import Literal

import openai
import pytest
from pydantic import BaseModel, ValidationError

from freezeproof_contracts.world.models import base_path
from freezeproof_faults.messages import HttpRequest
from freezeproof_faults.world._chat_model import Turn, answer
from freezeproof_faults.world.models import Models


class Charge(BaseModel):
    order: int
    currency: Literal["EUR", "USD"]
    note: str


class Refund(BaseModel):
    charge: str


TOOLS = [openai.pydantic_function_tool(Charge, name="charge"), openai.pydantic_function_tool(Refund, name="refund")]
ASKED = [{"role": "user", "content": "付款 for order 1"}]


@pytest.fixture
def connect():
    with ExitStack() as stack:

        def connect(respond, base="/v1"):
            class Handler(BaseHTTPRequestHandler):
                def serve(self):
                    body = self.rfile.read(int(self.headers.get("content-length", 0)))
                    headers = {name.lower(): value for name, value in self.headers.items()}
                    reply = respond(HttpRequest(self.command, self.path, "", headers, body))
                    self.send_response(reply.status)
                    self.send_header("content-type", reply.content_type)
                    self.end_headers()
                    self.wfile.write(reply.body)

                do_GET = do_POST = serve

            server = stack.enter_context(HTTPServer(("127.0.0.1", 0), Handler))
            threading.Thread(target=server.serve_forever, args=(0.01,)).start()
            stack.callback(server.shutdown)
            url = f"http://127.0.0.1:{server.server_port}{base}"
            # Without this option the client accepts a reply that does not fit its own types.
            client = openai.OpenAI(base_url=url, api_key="any", max_retries=0, _strict_response_validation=True)
            return stack.enter_context(client)

        yield connect


@pytest.fixture
def alone(connect):
    return lambda *turns: connect(lambda request: answer(request.method, request.path, request.body, turns))


@pytest.fixture(params=["alone", "world"])
def client(request, connect, alone):
    if request.param == "alone":
        return alone()
    return connect(Models(lambda: datetime.now(UTC)).answer, base_path("alpha"))


def whole(client, messages=ASKED, **options):
    return client.chat.completions.create(model="any/model", messages=messages, **options).choices[0]


def streamed(client, messages=ASKED, **options):
    with client.chat.completions.stream(model="any/model", messages=messages, **options) as stream:
        return stream.get_final_completion().choices[0]


either_way = pytest.mark.parametrize("ask", [whole, streamed])


def with_result(messages, choice):
    [call] = choice.message.tool_calls
    said = {"role": "assistant", "content": None, "tool_calls": [call.model_dump(exclude_none=True)]}
    return [*messages, said, {"role": "tool", "tool_call_id": call.id, "content": "Done."}]


def called(choice):
    [call] = choice.message.tool_calls
    return call.id, call.function.name, json.loads(call.function.arguments)


@either_way
def test_it_calls_the_first_tool_and_then_speaks(client, ask):
    first = ask(client, tools=TOOLS)
    _, name, arguments = called(first)
    assert (first.finish_reason, name, Charge(**arguments).currency) == ("tool_calls", "charge", "EUR")

    second = ask(client, with_result(ASKED, first), tools=TOOLS)
    assert (second.finish_reason, second.message.tool_calls) == ("stop", None)
    assert second.message.content


def test_a_request_sent_again_gets_the_same_answer_streamed_or_not(client):
    other = [{"role": "user", "content": "Something else"}]
    text, call = whole(client).message.content, called(whole(client, tools=TOOLS))
    assert whole(client, other).message.content != text
    assert called(whole(client, other, tools=TOOLS))[0] != call[0]
    for ask in (whole, streamed):
        assert (ask(client).message.content, called(ask(client, tools=TOOLS))) == (text, call)


def test_a_stream_comes_in_pieces_and_ends_with_usage_only_if_asked(client):
    request = {"model": "m", "messages": ASKED}
    plain = list(client.chat.completions.create(**request, stream=True))
    assert len([chunk for chunk in plain if chunk.choices[0].delta.content]) > 1
    assert not any(chunk.usage for chunk in plain)

    *_, last = client.chat.completions.create(**request, stream=True, stream_options={"include_usage": True})
    assert (last.choices, last.usage) == ([], client.chat.completions.create(**request).usage)
    assert last.usage.total_tokens == last.usage.prompt_tokens + last.usage.completion_tokens > 0

    with client.chat.completions.with_streaming_response.create(**request, stream=True) as raw:
        assert raw.headers["content-type"] == "text/event-stream"
        assert raw.read().endswith(b"\n\ndata: [DONE]\n\n")


def test_tool_choice_is_obeyed(client):
    assert whole(client, tools=TOOLS, tool_choice="none").message.tool_calls is None
    named = whole(client, tools=TOOLS, tool_choice={"type": "function", "function": {"name": "refund"}})
    assert called(named)[1] == "refund"
    again = whole(client, with_result(ASKED, named), tools=TOOLS, tool_choice="required")
    assert called(again)[1] == "charge"
    assert called(again)[0] != called(named)[0]


@pytest.mark.parametrize("described", [{}, {"parameters": {}}, {"parameters": {"required": 3}}])
def test_a_tool_with_no_usable_schema_gets_no_arguments(client, described):
    tools = [{"type": "function", "function": {"name": "now", **described}}]
    assert called(whole(client, tools=tools))[1:] == ("now", {})


def test_structured_output_limits_and_model_lookup(client):
    parsed = client.chat.completions.parse(model="m", messages=ASKED, response_format=Charge)
    assert parsed.choices[0].message.parsed.currency == "EUR"
    short = whole(client, max_completion_tokens=1)
    assert (short.finish_reason, short.message.content) == ("length", whole(client).message.content[:4])
    assert client.models.retrieve("any/model").id == "any/model"


def test_a_bad_request_names_its_field(client):
    with pytest.raises(openai.BadRequestError, match="messages"):
        whole(client, [])


def test_another_api_is_refused_with_what_is_served(alone):
    with pytest.raises(openai.NotFoundError, match="chat/completions"):
        alone().responses.create(model="m", input="Hello")


@either_way
def test_turns_follow_the_conversation_and_not_the_number_of_calls(alone, ask):
    words = " 已付款.\r\n\ndata: [DONE]\n\n"
    client = alone(Turn(tool="refund", arguments={"charge": "ch 1"}), Turn(tool="charge"), Turn(text=words))
    first = ask(client, tools=TOOLS)
    assert called(first)[1:] == ("refund", {"charge": "ch 1"})

    messages = with_result(ASKED, first)
    second = ask(client, messages, tools=TOOLS)
    assert Charge(**called(second)[2])
    assert called(ask(client, tools=TOOLS)) == called(first)

    messages = with_result(messages, second)
    assert ask(client, messages, tools=TOOLS).message.content == words
    past_the_end = [*messages, {"role": "assistant", "content": words}, *ASKED]
    assert ask(client, past_the_end, tools=TOOLS).message.content == whole(alone(), past_the_end).message.content


def test_a_turn_for_a_tool_that_is_not_offered_says_so(alone):
    with pytest.raises(openai.BadRequestError, match=r"Turn 1 .* chrage, .* charge, refund"):
        whole(alone(Turn(tool="chrage")), tools=TOOLS)


@pytest.mark.parametrize(
    "fields", [{}, {"text": "a", "tool": "b"}, {"text": "a", "arguments": {}}, {"text": "a", "x": 1}]
)
def test_a_turn_is_a_text_or_a_call(fields):
    with pytest.raises(ValidationError):
        Turn(**fields)


def test_the_world_keeps_and_bills_a_streamed_call(connect):
    models = Models(lambda: datetime.now(UTC))
    client = connect(models.answer, base_path("alpha"))
    arguments = called(streamed(client, tools=TOOLS))[2]
    [kept] = models.completions("alpha")
    assert json.loads(kept.text) == arguments
    assert kept.billed.output > 0

    models.script(text="As told.")
    assert streamed(client, tools=TOOLS).message.content == "As told."


@pytest.fixture
def world(connect):
    return connect(Models(lambda: datetime.now(UTC)).answer, base_path("alpha"))


def vectors(client, texts, model="encoder@1", **options):
    answer = client.embeddings.create(model=model, input=texts, encoding_format="float", **options)
    return [each.embedding for each in answer.data]


def cosine(one, other):
    return sum(a * b for a, b in zip(one, other, strict=True))


@pytest.mark.parametrize(
    "texts",
    [
        ["The rent is due monthly", "When is the RENT due?", "No pets allowed"],
        ["租金按月支付", "租金何时支付", "禁止养宠物"],
    ],
)
def test_texts_that_share_words_are_near(world, texts):
    passage, question, other = vectors(world, texts)
    assert cosine(passage, passage) == pytest.approx(1, abs=1e-4)
    assert cosine(passage, question) > 0.5
    assert abs(cosine(passage, other)) < 0.25


def test_a_vector_depends_on_the_model_and_the_text_alone(world):
    [first], [_, again] = vectors(world, "rent"), vectors(world, ["deposit", "rent"])
    [other] = vectors(world, "rent", model="encoder@2")
    assert first == again
    assert abs(cosine(first, other)) < 0.25


def test_a_text_with_no_words_has_a_vector_of_the_length_asked(world):
    [vector] = vectors(world, "?!", dimensions=8)
    assert (len(vector), cosine(vector, vector)) == (8, pytest.approx(1, abs=1e-4))


def test_the_client_reads_the_packed_vectors_that_it_asks_for_by_default(world):
    lenient = openai.OpenAI(base_url=world.base_url, api_key="any")  # Its own types do not allow for base64.
    with lenient:
        answer = lenient.embeddings.create(model="encoder@1", input="rent")
    assert answer.data[0].embedding == pytest.approx(vectors(world, "rent")[0], abs=1e-6)
    assert answer.usage.prompt_tokens == 1


def test_an_empty_text_is_refused(world):
    with pytest.raises(openai.BadRequestError):
        vectors(world, [""])
