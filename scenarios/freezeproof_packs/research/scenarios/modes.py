"""A server says what it offers, and keeps to it."""

from typing import Any

from freezeproof.checks import Stage, check
from freezeproof_packs.research.contracts import operations as research
from freezeproof_packs.research.contracts import world
from freezeproof_packs.research.contracts.deployment import Capabilities, Intent
from freezeproof_packs.research.contracts.findings import Blocker, Fate, Reason
from freezeproof_packs.research.contracts.records import Mode, Outcome, Posture, Profile, SearchResult, Step, Verdict
from freezeproof_packs.research.scenarios import law
from freezeproof_packs.research.scenarios.given import PACK_KEY, Run, lead
from freezeproof_packs.research.scenarios.world import Recall

_FIRST_TOOLS = {
    Intent.ONE_SOURCE: "find_source",
    Intent.QUICK_RESEARCH: "start_run",
    Intent.STEPWISE_RESEARCH: "start_run",
    Intent.CHECK_ANALYSIS: "analyse",
    Intent.CHECK_ANSWER: "validate_answer",
}


@check("research.modes")
def a_server_keeps_to_its_mode(s: Stage) -> None:
    _expect_offer(s, Mode.HYBRID_VERIFIED, Profile.VERIFIED)
    s.clause("mode-sets-profile").expect(
        "an unknown mode stops start-up", s.starts_with("research", mode="live"), equals=False
    )

    _start(s, mode="synthetic")
    _expect_offer(s, Mode.SYNTHETIC, Profile.DEMO)
    synthetic = Run(s).gathered()
    _start(s, mode="synthetic", profile="verified", advisor=True)
    _expect_offer(s, Mode.SYNTHETIC, Profile.VERIFIED, advisor=True)
    _start(s, mode="official_only", pack_key=PACK_KEY)
    _expect_offer(s, Mode.OFFICIAL_ONLY, Profile.VERIFIED, data_packs=True)

    judged = s.clause("synthetic-never-answers")
    synthetic.analysed(*synthetic.span_ids(law.RULE))
    finalized, wanted = (
        synthetic.finalized(),
        (Posture.REFUSAL_ONLY, [Blocker(reason=Reason.SYNTHETIC, remedy="start_run")]),
    )
    judged.expect("a synthetic run is refusal only", (finalized.posture, finalized.refusal), equals=wanted)
    synthetic.under("synthetic-never-answers").expect_verdict(
        "its draft is blocked", Verdict.BLOCKED, synthetic.citing(law.ACT)
    )
    copied = {each.provenance for each in Run(s, use_cache=True).gathered().dossier().sources}
    judged.expect("its sources are not in the cache", copied, equals={"official"})

    _start(s, mode="official_only", profile="compatibility", legislative_history=False)
    _expect_offer(s, Mode.OFFICIAL_ONLY, Profile.COMPATIBILITY, legislative_history=False)
    asked, judged = len(s.calls(Recall) + s.calls(world.history)), s.clause("off-is-not-called")
    run = Run(s, leads=[lead(law.JUDGMENT)])
    done, traced = s.call(run.execute()), s.call(run.trace_appeals())
    Run(s).gathered()
    s.call(research.search(query="Who mends a cloud?"))
    judged.expect("what is turned off is not called", len(s.calls(Recall) + s.calls(world.history)), equals=asked)
    skipped = {Step.RECALL: Outcome.SKIPPED, Step.HISTORY: Outcome.SKIPPED, Step.VERIFY: Outcome.DONE}
    judged.expect(
        "the run says what was skipped", (done.performed, traced.result), equals=(skipped, SearchResult.SKIPPED)
    )
    fates = [each.fate for each in run.authority().appeals]
    judged.expect("a search that was skipped traces nothing", fates, equals=[Fate.UNTRACED])


def _start(s: Stage, **settings: Any) -> None:
    s.expect("known settings start", s.starts_with("research", **settings))


def _expect_offer(s: Stage, mode: Mode, profile: Profile, **features: bool) -> None:
    catalogue = s.call(research.list_tools())
    s.clause("mode-sets-profile").expect(
        "the profile is the one given, or the mode's", catalogue.profile, equals=profile
    )
    first = {**_FIRST_TOOLS, Intent.DEMONSTRATION: "demo_document"} if profile is Profile.DEMO else _FIRST_TOOLS
    features = {"legislative_history": True, "data_packs": False, "advisor": False, **features}
    wanted, judged = (
        Capabilities(mode=mode, profile=profile, first_tools=first, **features),
        s.clause("capabilities-are-true"),
    )
    judged.expect("the capabilities follow the settings", s.call(research.capabilities()), equals=wanted)
    judged.expect("each first tool is listed", {*first.values()} - {*catalogue.tools}, equals=set())
