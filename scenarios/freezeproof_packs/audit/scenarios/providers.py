"""Daily prices come from the highest provider that is ready, unless the caller says why not."""

from typing import Any

from freezeproof.checks import Stage, call, check
from freezeproof_contracts.operations import Call
from freezeproof_packs.audit.contracts import operations as audit
from freezeproof_packs.audit.contracts import world
from freezeproof_packs.audit.contracts.operations import PROVIDER_NOT_READY, PROVIDER_RANKED, REASON_REQUIRED
from freezeproof_packs.audit.contracts.providers import Acquisition, Provider, Selection, SelectionPolicy
from freezeproof_packs.audit.contracts.records import Code, ProviderPolicy
from freezeproof_packs.audit.scenarios import given
from freezeproof_packs.audit.scenarios.feeds import Feeds
from freezeproof_packs.audit.scenarios.studies import claim, digest, of, source
from freezeproof_packs.audit.scenarios.workspace import Workspace

_FIRST, _SECOND, _THIRD = Provider.TUSHARE, Provider.BAOSTOCK, Provider.AKSHARE_TENCENT
_ALL = [_FIRST, _SECOND, _THIRD]
_QUERY, _WHY = "600000, March", "Our plan leaves out 指数 prices"


def _acquire(s: Stage, **fields: Any) -> Call[Acquisition]:
    return audit.acquire(idempotency_key=s.key(), query=_QUERY, **fields)


def _fetches(*providers: Provider) -> list[dict[str, object]]:
    return [{"to": f"{Feeds.name}.fetch", "provider": each.value} for each in providers]


def _expect_choice(
    s: Stage, words: str, asking: Call[Acquisition], provider: Provider, how: Selection, ready: list[Provider]
) -> Acquisition:
    """The words are asserted on the given stage's clause. What holds of every acquisition has clauses of its own."""
    before = len(given.asked(s))
    receipt, reason = s.call(asking), asking.payload().get("reason")
    policy = SelectionPolicy(priority=_ALL, ready=ready, provider=provider, selection=how, reason=reason)
    found: dict[str, object] = {"policy": receipt.policy, "content": receipt.packet and receipt.packet.content}
    found["queries"] = [receipt.query, receipt.packet and receipt.packet.query]
    content = Feeds.content(provider, _QUERY)
    s.expect(words, found, equals={"policy": policy, "content": content, "queries": [_QUERY] * 2})
    calls = given.asked(s)[before:]
    s.clause("no-probing").expect(
        "the chosen provider gets the only call", calls, equals=_fetches(receipt.policy.provider)
    )
    sent = [each.fields.get("policy_hash") for each in s.calls(world.fetch)][-1:]
    s.clause("one-policy").expect(
        "the request and the packet have the receipt's policy",
        {"request": sent, "packet": receipt.packet and receipt.packet.policy_hash},
        equals={"request": [receipt.policy_hash], "packet": receipt.policy_hash},
    )
    return receipt


@check("audit.provider-priority")
def the_choice_follows_the_settings(s: Stage) -> None:
    highest, guarded, recorded = (s.clause(each) for each in ("highest-ready", "reason-required", "downgrade-recorded"))
    automatic = _acquire(s)
    first = _expect_choice(highest, "the first provider is the default", automatic, _FIRST, Selection.AUTOMATIC, _ALL)
    _expect_choice(
        guarded, "naming it needs no reason", _acquire(s, provider=_FIRST), _FIRST, Selection.REQUESTED, _ALL
    )
    for lower in (_SECOND, _THIRD):
        before = {"calls": given.asked(s), "receipts": s.items(audit.acquisitions())}
        for reason in (None, "  "):
            guarded.refused(
                "a downgrade with no reason is refused", _acquire(s, provider=lower, reason=reason), REASON_REQUIRED
            )
        for name in (_FIRST, lower, lower.lower()):
            asking = audit.collect(idempotency_key=s.key(), policy=ProviderPolicy(chosen=name), query=_QUERY)
            s.clause("no-way-round").refused("collect does not ask a ranked provider", asking, PROVIDER_RANKED)
        after = {"calls": given.asked(s), "receipts": s.items(audit.acquisitions())}
        guarded.expect("a refusal asks nobody and stores nothing", after, equals=before)
        downgrade = _acquire(s, provider=lower, reason=_WHY)
        receipt = _expect_choice(recorded, "a downgrade has its reason", downgrade, lower, Selection.DOWNGRADE, _ALL)
        recorded.expect("and is stored so", s.items(audit.acquisitions())[-1:], equals=[receipt])

    stored, ready = s.items(audit.acquisitions()), [_SECOND, _THIRD]
    highest.expect(
        "it starts with two providers", s.starts_with("audit", ready_providers=[_THIRD.value, _SECOND.value])
    )
    words = "without the first, the second is the default, however the settings list them"
    recorded.expect("earlier receipts keep the policy of their time", s.items(audit.acquisitions()), equals=stored)
    recorded.expect("and a repeat gets its first receipt", s.call(automatic), equals=first)
    _expect_choice(highest, words, _acquire(s), _SECOND, Selection.AUTOMATIC, ready)
    _expect_choice(
        guarded, "naming it is then no downgrade", _acquire(s, provider=_SECOND), _SECOND, Selection.REQUESTED, ready
    )
    guarded.refused("but naming the third still is", _acquire(s, provider=_THIRD), REASON_REQUIRED)
    calls, stored = given.asked(s), s.items(audit.acquisitions())
    highest.refused(
        "no reason helps one that is not ready", _acquire(s, provider=_FIRST, reason=_WHY), PROVIDER_NOT_READY
    )

    highest.expect("it starts with no provider", s.starts_with("audit", ready_providers=[]))
    highest.refused("with none ready, it is refused", _acquire(s), PROVIDER_NOT_READY)
    highest.expect("such a refusal stores nothing", s.items(audit.acquisitions()), equals=stored)
    s.clause("no-probing").expect("no provider is called to see whether it is ready", given.asked(s), equals=calls)


@check("audit.provider-priority")
def a_failure_is_only_recorded_and_data_is_only_data(s: Stage) -> None:
    final, plain = s.clause("no-fallback"), s.clause("no-higher-grade")
    chosen = call(world.fetch).where(lambda exchange: exchange.fields.get("provider") == _FIRST).before
    cut = _acquire(s)
    with s.cut(chosen):
        down = [final.call(cut)]
    with s.answer(chosen, 503):
        down.append(final.call(_acquire(s)))
    found = [{"provider": each.policy.provider, "packet": each.packet} for each in down]
    final.expect(
        "a provider's failure is recorded, with no packet", found, equals=[{"provider": _FIRST, "packet": None}] * 2
    )
    with s.answer(call(world.fetch).where(lambda exchange: exchange.fields.get("provider") == _SECOND).before, 503):
        down.append(final.call(_acquire(s, provider=_SECOND, reason=_WHY)))
    policy = SelectionPolicy(priority=_ALL, ready=_ALL, provider=_SECOND, selection=Selection.DOWNGRADE, reason=_WHY)
    final.expect(
        "a downgrade that fails keeps its reason, and gets no other provider's data",
        {"policy": down[-1].policy, "packet": down[-1].packet},
        equals={"policy": policy, "packet": None},
    )
    s.advance(s.limits.retry_seconds + 1)
    s.settle("audit")
    final.expect("a repeat gets the same receipt", s.call(cut), equals=down[0])
    final.expect("the receipts stay as they were", s.items(audit.acquisitions()), equals=down)
    final.expect("nothing else is tried, then or later", given.asked(s), equals=_fetches(_FIRST, _FIRST, _SECOND))

    receipt = _expect_choice(
        final, "a failure does not lower its priority", _acquire(s), _FIRST, Selection.AUTOMATIC, _ALL
    )
    made = {"reports": s.items(audit.reports()), "anchors": s.items(audit.anchors()), "calls": len(s.calls(Workspace))}
    plain.expect("acquiring makes no report, anchor or file", made, equals={"reports": [], "anchors": [], "calls": 0})
    data = Feeds.content(_FIRST, _QUERY).encode()
    cited = source(kind="SECONDARY", publisher=_FIRST, locator=f"packet://{receipt.packet_hash}")
    folder = given.folder(s, of(claim("E1"), cited | {"snapshot_path": "prices.txt", "snapshot_sha256": digest(data)}))
    folder.put({"prices.txt": data})
    found_wanting = (Code.SHARED_UPSTREAM, "C1") in given.named(folder.delivered())
    plain.expect("graded as secondary, the first provider's data alone carries no fact", found_wanting)
