"""A purge that was ordered under contract 1.0, when the same stores are served under 2.0."""

from contextlib import ExitStack

from freezeproof_contracts.config import Config
from freezeproof_contracts.control import Work
from freezeproof_contracts.identity import Identity
from freezeproof_contracts.operations import Role
from freezeproof_contracts.security import operations as security
from freezeproof_contracts.security.purging import ERASERS
from freezeproof_contracts.world.stores import Inventory
from freezeproof_reference._owners import installed_owners
from freezeproof_reference.kit.backend import Backend
from freezeproof_reference.kit.settings import Build, Settings
from freezeproof_reference.kit.trace import Trace
from freezeproof_reference.kit.workers import work
from freezeproof_reference.owners.security import outside, retention

ADMIN = Identity("tenant", "keeper", frozenset({Role.ADMIN}))
SPARED = "owner:effects"


def summary_after(call, version, folder):
    config = Config(instance_id="one", identity_key="k" * 32, modules=["security"], contract_version=version)
    with ExitStack() as resources:
        backend = Backend(Settings(config, folder, "http://127.0.0.1"), installed_owners(), Build(), resources)
        backend.handle(call, ADMIN, Trace.below())
        work(backend, Work(module="security", tenant=ADMIN.tenant))
        return backend.handle(security.lifecycle(subject="letter"), ADMIN, Trace.below())


def test_it_is_incomplete_until_a_retry_has_brought_it_to_the_owners(tmp_path, monkeypatch):
    asked = []
    monkeypatch.setattr(outside, "ask", lambda *_: Inventory(stores=["objects"]))
    for asking in ("ask_store", "ask_owner"):
        monkeypatch.setattr(retention, asking, lambda _, fact: asked.append(fact.store) or True)
    purge = security.decide_lifecycle(
        idempotency_key="key",
        subject="letter",
        may_be_recalled=False,
        must_be_purged=True,
        exceptions=[SPARED],
        reason="the client asked",
    )
    owners = [each for each in ERASERS if each != SPARED]

    assert summary_after(purge, "1.0", tmp_path).purge_complete
    reopened = summary_after(purge, "2.0", tmp_path)
    assert (reopened.purge_complete, reopened.incomplete_stores, asked) == (False, owners, ["objects"])
    assert summary_after(security.retry_purge(subject="letter"), "2.0", tmp_path).purge_complete
    assert asked == ["objects", *owners]
