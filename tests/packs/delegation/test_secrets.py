import json
import socket
from contextlib import ExitStack

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from freezeproof_contracts.config import Config
from freezeproof_contracts.identity import Identity
from freezeproof_contracts.problems import Refusal
from freezeproof_packs.delegation.contracts import operations as delegation
from freezeproof_packs.delegation.contracts.redaction import OrdinaryKind, SecretKind
from freezeproof_packs.delegation.reference.owner import OWNERS
from freezeproof_packs.delegation.reference.redaction import KeyLines, scrub
from freezeproof_packs.delegation.scenarios.samples import Samples
from freezeproof_reference.kit.backend import Backend
from freezeproof_reference.kit.settings import Build, Settings
from freezeproof_reference.kit.trace import Trace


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


def test_what_was_stored_under_the_first_version_replays_under_the_second(tmp_path):
    def answers(version, *calls):
        config = Config(
            instance_id="one", identity_key="k" * 32, modules=["delegation"], module_versions={"delegation": version}
        )
        with ExitStack() as resources:
            settings = Settings(config, tmp_path, world_url="")
            backend = Backend(settings, {"delegation": OWNERS[0]}, Build(), resources)
            return [backend.handle(each, Identity("tenant", "analyst"), Trace.below()) for each in calls]

    token = Samples(1).secret(SecretKind.GITHUB_TOKEN).text
    old = delegation.remember(idempotency_key="k", scope="skill", text=f"{token} fp-secret-1", source="here")
    entry, archive = answers("1.0", old, delegation.export_all())

    assert entry.text == f"{token} [redacted]"
    assert {"evidence", "skill_name"}.isdisjoint(json.loads(archive.model_dump_json())["records"][0])
    assert answers("2.0", old) == [entry]
    with pytest.raises(Refusal, match="key_conflict"):
        answers("2.0", old.but(text="Other words."))
