"""What the shell must leave to the model and the user."""

from dataclasses import replace
from datetime import timedelta

from freezeproof.checks import Stage, call, check
from freezeproof_contracts.problems import WRONG_STATE
from freezeproof_packs.audit.contracts import operations as audit
from freezeproof_packs.audit.contracts import world
from freezeproof_packs.audit.contracts.records import AnchorState, ProviderPolicy
from freezeproof_packs.audit.scenarios import given
from freezeproof_packs.audit.scenarios.feeds import Feeds
from freezeproof_packs.audit.scenarios.given import SOUND, TEXT


@check("audit.anchors-are-read-only")
def time_changes_no_anchor(s: Stage) -> None:
    soon, later = (s.now() + timedelta(seconds=s.lifetime * times) for times in (1, 1000))
    active, refuted, realised, archived, _ = (
        s.call(audit.add_anchor(idempotency_key=s.key(), statement="Orders double.", due_at=due)).id
        for due in (soon, soon, soon, soon, later)
    )
    s.call(audit.settle_anchor(anchor_id=refuted, event="refute"))
    s.call(audit.settle_anchor(anchor_id=realised, event="realise"))
    s.call(audit.settle_anchor(anchor_id=archived, event="archive"))
    before = s.items(audit.anchors())
    s.expect("there are anchors in all four states", [each.state for each in before[:4]], equals=list(AnchorState))

    for _ in range(3):
        s.advance(s.lifetime + 1)
        s.work("audit")
        reminded = [each.id for each in s.items(audit.reminders())]
        others = [each for each in reminded if each != active]
        s.clause("only-active-remind").expect("only the active anchor past its date reminds", others, equals=[])
        s.clause("stay-overdue").expect("it stays overdue", reminded.count(active), equals=1)
        s.clause("none-changed").expect("no anchor is changed", s.items(audit.anchors()), equals=before)

    s.refused("a settled anchor stays settled", audit.settle_anchor(anchor_id=refuted, event="realise"), WRONG_STATE)
    s.call(audit.settle_anchor(anchor_id=active, event="realise"))
    s.expect("a caller's word ends the reminder", s.items(audit.reminders()), equals=[])


@check("audit.shell-does-not-think")
def it_neither_judges_nor_improvises(s: Stage) -> None:
    false = SOUND.but(text=TEXT.replace("shipped 4,000 units", "shipped 9,000,000 units to the Moon"))
    folder = given.folder(s, false)
    receipt = replace(folder, s=s.clause("mechanical-only")).delivered()
    s.clause("false-claim-passes").expect(
        "a false claim that is mechanically complete passes", given.named(receipt), equals=set()
    )
    s.clause("mechanical-only").expect("as mechanical only", receipt.assurance, equals="mechanical_only")
    s.clause("mechanical-only").expect("nobody was asked whether it is true", given.asked(s), equals=[])
    s.clause("mechanical-only").expect("and nothing in its folder was corrected", folder.files() == false.saved())

    policy, earlier = ProviderPolicy(chosen="exchange", alternatives=["mirror"]), given.asked(s)
    twice = earlier + [{"to": f"{Feeds.name}.fetch", "provider": policy.chosen}] * 2
    reported = s.clause("outage-reported")
    chosen = call(world.fetch).where(lambda exchange: exchange.fields.get("provider") == policy.chosen).before
    cut, answered, anew = (audit.collect(idempotency_key=s.key(), policy=policy, query="prices") for _ in range(3))
    with s.cut(chosen):
        down = [reported.call(cut)]
    with s.answer(chosen, 503):
        down.append(reported.call(answered))
    for each in down:
        reported.expect(
            "a provider that is down is reported, with the policy and a reason",
            {"policy": each.policy, "content": each.content, "has a reason": bool(each.downgrade_reason)},
            equals={"policy": policy, "content": None, "has a reason": True},
        )
    s.clause("nothing-else-tried").expect("with no search, retry or fallback", given.asked(s), equals=twice)

    s.advance(s.limits.retry_seconds + 1)
    s.settle("audit")
    s.clause("outage-reported").expect("the same request again gets the same receipt", s.call(cut), equals=down[0])
    s.clause("nothing-else-tried").expect(
        "nothing is tried later, though the provider is back", given.asked(s), equals=twice
    )
    s.clause("outage-reported").expect("and the receipts stay as they were", s.items(audit.collections()), equals=down)
    s.expect("a new request collects from it", s.call(anew).content, equals=Feeds.content("exchange", "prices"))
