"""What a profile hides cannot be called."""

from typing import Any

from freezeproof.checks import Stage, check
from freezeproof_contracts.operations import Call
from freezeproof_contracts.versions import V1, V2
from freezeproof_packs.research.contracts import operations as research
from freezeproof_packs.research.contracts.operations import TOOL_HIDDEN
from freezeproof_packs.research.contracts.proposals import Lead
from freezeproof_packs.research.contracts.records import Profile
from freezeproof_packs.research.scenarios.world import Recall


@check("research.one-catalogue-gate")
def a_tool_can_be_called_exactly_when_it_is_listed(s: Stage) -> None:
    _expect_gate(s, Profile.VERIFIED, hidden={"search", "check_citations", "demo_document"})
    stops = s.clause("unknown-profile-stops")
    stops.expect("an unknown profile stops start-up", s.starts_with("research", profile="verifed"), equals=False)
    stops.expect("so does a profile under an unknown name", s.starts_with("research", profil="demo"), equals=False)

    for profile, hidden in ((Profile.COMPATIBILITY, {"demo_document"}), (Profile.DEMO, set[str]())):
        s.expect("a known profile starts", s.starts_with("research", profile=profile.value))
        _expect_gate(s, profile, hidden=hidden)


def _expect_gate(s: Stage, profile: Profile, *, hidden: set[str]) -> None:
    catalogue = s.call(research.list_tools())
    s.expect("the catalogue names the profile in force", catalogue.profile, equals=profile)
    everything = {each.name for each in research.ROUTES.at(V2 if s.speaks(V2, "research") else V1).operations}
    s.clause("hidden-tool-refused").expect(
        "it lists all but what the profile hides", set(catalogue.tools), equals=everything - hidden
    )

    asked = len(s.calls(Recall))
    direct: list[Call[Any]] = [research.search(query="Who mends a cloud?"), research.demo_document()]
    if research.check_citations.name in everything:
        direct.append(research.check_citations(citations=[Lead(identifier="invented/kite-act/3")]))
    for each in direct:
        if each.operation.name in hidden:
            s.clause("hidden-tool-refused").refused(
                "a hidden tool is refused when it is called directly", each, TOOL_HIDDEN
            )
        else:
            s.call(each)
    s.clause("hidden-tool-refused").expect(
        "a tool acts only when it is listed", len(s.calls(Recall)) > asked, equals="search" not in hidden
    )
