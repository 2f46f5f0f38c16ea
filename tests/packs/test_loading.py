"""No pack can break, shadow or change another without a message that names it."""

from dataclasses import replace
from types import SimpleNamespace

import pytest

from freezeproof import UsageError
from freezeproof._contracts import validating
from freezeproof._engine import catalogue, loading
from freezeproof._engine.bindings import contract_digest
from freezeproof._engine.catalogue import Choice
from freezeproof.checks import Pack
from freezeproof_contracts.domain.contract import CONTRACT as DOMAIN
from freezeproof_contracts.domain.records import Matter
from freezeproof_contracts.operations import Routes
from freezeproof_contracts.requirements import Requirement
from freezeproof_contracts.values import Shape
from freezeproof_faults.service import Service
from freezeproof_scenarios import PACK as CORE


def row(id, *involves):
    return Requirement(id=id, revision=1, involves=involves, situation="It happens", must_hold="It holds")


CONTRACT = replace(DOMAIN, routes=Routes("acme-a"), requirements=(row("acme-a.own"),), records=())
ACME = Pack(name="acme", contracts=(CONTRACT,), checks_package="acme")


@pytest.fixture
def install(monkeypatch):
    def install(load):
        points = [
            SimpleNamespace(name="core", load=lambda: CORE),
            SimpleNamespace(name="acme", value="acme:PACK", dist=SimpleNamespace(name="acme-pack"), load=load),
        ]
        monkeypatch.setattr(loading, "entry_points", lambda group: points)
        catalogue.installed_packs.cache_clear()

    yield install
    catalogue.installed_packs.cache_clear()


@pytest.mark.parametrize(
    ("load", "message"),
    [
        (lambda: 1 / 0, "could not be imported: ZeroDivisionError.*uninstall acme-pack"),
        (lambda: CONTRACT, "it is not a freezeproof.checks.Pack"),
        (lambda: replace(ACME, name="other"), "it calls itself other"),
        (lambda: replace(ACME, contracts=(DOMAIN,)), "the module domain more than once"),
        (lambda: replace(ACME, shared_requirements=(row("domain.extra"),)), "domain.extra must begin with"),
        (
            lambda: replace(ACME, shared_requirements=(row("domain.model", "acme-a"),)),
            "the requirement domain.model more",
        ),
        (lambda: replace(ACME, contracts=(CONTRACT, replace(CONTRACT, version="7.0"))), "must have one version"),
        (lambda: replace(ACME, services=(type("Ours", (Service,), {"name": "tools"}),)), "the service tools more"),
    ],
)
def test_a_faulty_pack_is_named(install, load, message):
    install(load)
    with pytest.raises(UsageError, match=message):
        Choice(packs=("acme",)).in_play()


def test_a_rule_that_involves_one_of_the_nine_counts_only_for_the_pack(install):
    pack = replace(ACME, shared_requirements=(row("acme-system.both", "acme-a", "domain"),))
    install(lambda: pack)
    claimed = [*CORE.modules, "acme-a"]

    assert contract_digest(DOMAIN, [CORE, pack]) == contract_digest(DOMAIN, [CORE])
    assert Choice(packs=("acme",)).rows([CORE, pack], claimed) == list(pack.requirements)
    assert Choice(modules=("domain",)).rows([CORE, pack], claimed) == CORE.rows_of("domain")
    assert Choice(only=("acme-system.*",)).in_play() == (CORE, pack)
    assert Choice(only=("*.own",)).in_play() == (CORE,)


def test_a_pack_that_the_backend_does_not_serve_is_never_passed_over(install):
    install(lambda: ACME)
    with pytest.raises(UsageError, match="does not claim any module of the pack acme"):
        Choice(packs=("core", "acme")).rows([CORE, ACME], CORE.modules)


def test_a_packs_record_does_not_take_over_a_name(install):
    namesake = type("Matter", (Shape,), {"__module__": __name__})
    install(lambda: replace(ACME, contracts=(replace(CONTRACT, records=(namesake,)),)))

    assert (validating.record_named("Matter"), validating.record_named("acme-a.Matter")) == (Matter, namesake)
    assert validating.namesakes("Matter") == ["acme-a.Matter"]
