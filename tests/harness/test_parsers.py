"""The parsers that we wrote, fuzzed. HTTP is in test_connections.py, and redaction in test_text.py."""

import contextlib
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from freezeproof._contracts.documents import Unreadable, _documents
from freezeproof_faults.postgres._script import Kind, read_script
from freezeproof_faults.postgres.framing import BadFrame, Framer, Message
from freezeproof_faults.postgres.statements import Sql, read_sql

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=200)
messages = st.builds(Message, st.binary(min_size=1, max_size=1), st.binary(max_size=40))


@seeded
@given(st.lists(messages, max_size=8), st.integers(1, 50))
def test_messages_come_out_whole_however_the_stream_is_cut(sent, size):
    stream, framer, received = b"".join(each.encode() for each in sent), Framer(), []
    for start in range(0, len(stream), size):
        framer.feed(stream[start : start + size])
        received += iter(framer.next, None)
    assert received == sent


@seeded
@given(st.lists(st.binary(max_size=12) | messages.map(Message.encode)).map(b"".join))
def test_any_bytes_give_a_prefix_of_themselves_or_a_refusal(stream):
    framer, received = Framer(), []
    framer.feed(stream)
    with contextlib.suppress(BadFrame):
        while message := framer.next():
            received.append(message)
    assert stream.startswith(b"".join(each.encode() for each in received))
    assert all(len(each.strings(2)) == 2 for each in received)


@seeded
@given(st.lists(messages, max_size=3), st.binary(max_size=40), st.integers(1, 9))
def test_a_start_up_message_has_no_kind_and_may_be_cut_too(rest, body, size):
    sent = [Message(b"", body), *rest]
    stream, framer, received = b"".join(each.encode() for each in sent), Framer(), []
    for start in range(0, len(stream), size):
        framer.feed(stream[start : start + size])
        while message := framer.next(startup=not received):
            received.append(message)
    assert received == sent


SQL = ["commit", ";", "insert into t", " ", "\n", "\r", "'", '"', "--", "/*", "*/", "$$", "$a$", "\\", "end"]
QUOTINGS = {
    "string": lambda text: "'" + text.replace("'", "''") + "'",
    "escape string": lambda text: "E'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'",
    "dollars": lambda text: f"$tag${text}$tag$",
    "name": lambda text: '1 AS "a' + text.replace('"', '""') + '"',
    "comment": lambda text: "1 -- " + text.replace("\n", "").replace("\r", "") + "\r",
    "nested comment": lambda text: "1 /* /* a */ " + text.replace("*", "") + " */",
}


@pytest.mark.parametrize("quote", QUOTINGS.values(), ids=QUOTINGS)
@settings(seeded, max_examples=60)
@given(st.lists(st.sampled_from(SQL)).map("".join))
def test_quoted_text_is_never_taken_for_a_statement_and_hides_none(quote, text):
    assert read_sql(f"SELECT {quote(text)}") == Sql()
    assert read_sql(f"SELECT {quote(text)}; COMMIT").commits
    assert read_sql(f'WITH w AS (SELECT {quote(text)}) INSERT INTO "notes" VALUES (1)').tables == ("notes",)
    statements = read_script(f"SELECT {quote(text)}; COMMIT".encode(), "UTF8", True).statements
    assert [each.kind for each in statements] == [Kind.QUERY, Kind.COMMIT]


json_values = st.recursive(
    st.none() | st.integers() | st.sampled_from(["]", "}", '"', ",", "\n", "租约"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from("a:]"), inner),
    max_leaves=6,
)
records = st.lists(st.dictionaries(st.sampled_from("abc"), json_values), max_size=3)


@settings(seeded, max_examples=80)
@given(records, st.sampled_from([None, 0, 2]), st.integers(0, 200), st.sampled_from(["", "[", "}", '"', ",", "\\"]))
def test_each_record_of_a_json_file_is_found_on_its_line_and_damage_is_only_reported(values, indent, at, junk):
    text = json.dumps(values, indent=indent)
    documents = list(_documents(text, 1))
    assert [each.value for each in documents] == [json.loads(each.text) for each in documents] == values
    for document in documents:
        assert all(f'"{name}": ' in text.split("\n")[document.line_of([name]) - 1] for name in document.value)

    for each in _documents(text[:at] + junk + text[at + 1 :], 1):
        assert each.why if isinstance(each, Unreadable) else json.loads(each.text) == each.value
