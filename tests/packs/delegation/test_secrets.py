import socket

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from freezeproof_packs.delegation.contracts.redaction import OrdinaryKind, SecretKind
from freezeproof_packs.delegation.reference.redaction import KeyLines, scrub
from freezeproof_packs.delegation.scenarios.samples import Samples


@pytest.mark.parametrize("kind", SecretKind)
def test_each_kind_goes_wherever_it_stands_and_no_socket_is_opened(kind, monkeypatch):
    monkeypatch.delattr(socket, "socket")
    for seed in range(30):
        secret = Samples(seed).secret(kind)
        for before, after in (("", ""), ("密钥", "。"), ("\x1b[1;31m", "\x1b[0m"), ('"a\\n', '"'), ("?k%3D", "&x")):
            clean = scrub(before + secret.text + after, real=True)
            assert [each for each in secret.traces if each in clean] == []
            assert clean.startswith(before) and clean.endswith(after)
            assert scrub(clean, real=True) == clean


@pytest.mark.parametrize("kind", OrdinaryKind)
def test_ordinary_text_stays(kind):
    texts = [Samples(seed).ordinary(kind) for seed in range(30)]
    assert [scrub(each, real=True) for each in texts] == texts


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(st.lists(st.sampled_from(["://", "a:", "b@", "token=", "eyJ", ".", "1" * 16, " ", "fp-secret-", "("])))
def test_no_text_grows(parts):
    assert len(scrub("".join(parts), real=True)) <= len("".join(parts))


def test_a_name_may_end_a_value_that_is_no_secret():
    assert scrub(f"token={'a' * 16}_password: {'1' * 16}", real=True) == f"token={'a' * 16}_password: (redacted)"


def test_a_key_in_a_log_goes_even_behind_a_prefix_and_later_lines_stay():
    samples, keys = Samples(1), KeyLines()
    key, later = samples.secret(SecretKind.PRIVATE_KEY), samples.ordinary(OrdinaryKind.COMMIT_HASH)
    logged = [keys.without_key(f"[web] {line}") for line in (*key.text.splitlines(), later)]
    assert [each for each in key.traces if each in "".join(logged)] == []
    assert logged[-1] == f"[web] {later}"
