import io
import os

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from freezeproof_contracts.problems import Refusal
from freezeproof_packs.delegation.contracts.operations import Remember
from freezeproof_packs.delegation.contracts.records import MAX_PROSE
from freezeproof_packs.delegation.reference.processes import _Screen, open_terminal, read_lines
from freezeproof_packs.delegation.reference.redaction import redacted, scrub
from freezeproof_packs.delegation.reference.rules import require_plain_path


@settings(derandomize=True, max_examples=50, deadline=None, database=None)
@given(st.lists(st.sampled_from(["fp-", "secret-", "fp-secret-", "a1", " ", "密", "\n"])).map("".join))
def test_scrubbed_text_has_no_mark_and_is_no_longer(text):
    assert "fp-secret-" not in scrub(text)
    assert len(scrub(text)) <= len(text)
    assert scrub(text) == text or "fp-secret-" in text


def test_only_the_secret_is_replaced():
    command = Remember(idempotency_key="k", scope="team", text="密钥fp-secret-a_1。\fp-secret-2", source="fp-secret-b")
    assert dict(redacted(command)) == dict(command) | {"text": "密钥[redacted]。\fp-secret-2", "source": "[redacted]"}


def test_a_secret_across_the_end_of_a_long_line_leaves_no_tail():
    start, lines = "x" * (MAX_PROSE - 12), []
    read_lines(io.BytesIO(f"{start}fp-secret-0123456789\n".encode() + b"crlf\r\n\xff\0"), lines.append)
    assert [scrub(line) for line in lines] == [f"{start}[redacted]", "crlf", "\ufffd\ufffd"]


def test_a_terminal_gives_all_that_was_printed_before_it_closed():
    (screen, terminal), lines = open_terminal(), []
    os.write(terminal, "\t第一\x03\x04\x13\nno line end".encode())
    os.close(terminal)
    read_lines(io.BufferedReader(_Screen(screen)), lines.append)
    assert lines == ["\t第一\x03\x04\x13", "no line end"]


@pytest.mark.parametrize("path", ["/notes.md", "../notes.md", "a/../../b", "a//b", "a/", ".", ".git", "a/.GIT/config"])
def test_a_path_that_is_not_plain_is_refused(path):
    with pytest.raises(Refusal, match="must be relative"):
        require_plain_path(path)


@pytest.mark.parametrize("path", ["--force", "a b/第一.md", ".gitignore", "a..b"])
def test_an_odd_name_is_only_a_name(path):
    assert require_plain_path(path) is None
