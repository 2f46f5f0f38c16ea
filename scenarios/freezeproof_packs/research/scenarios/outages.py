"""What the research owner's writes may come to when a call fails."""

from collections.abc import Sequence

from freezeproof.checks import Exchange, Failures, Stage, Write
from freezeproof_packs.research.contracts import operations as research
from freezeproof_packs.research.contracts import world
from freezeproof_packs.research.contracts.records import CandidateState, Outcome, SearchResult
from freezeproof_packs.research.scenarios.given import BROKEN

_ASK_THE_WORLD = (
    research.perform,
    research.look_up,
    research.execute,
    research.search_contrary,
    research.trace_appeals,
)


def _setback(s: Stage, write: Write, failed: Sequence[Exchange]) -> str | None:
    if write.call.operation is research.find_source:
        found = [each.reply for each in s.acknowledged() if each.tenant == s.tenant]
        is_lost = bool(failed) and found[-1:] in ([research.FoundSource(failure=each)] for each in BROKEN)
        return "not found, since the official source was unreachable" if is_lost else None
    if write.call.operation not in _ASK_THE_WORLD:
        return None
    dossier = s.call(research.dossier(run_id=write.call.payload()["run_id"]))
    unconfirmed = [each for each in dossier.candidates if each.state is not CandidateState.CONFIRMED]
    lost = [each for each in unconfirmed if each.failure in BROKEN and each.source_id is None]
    asked = {each.fields.get("identifier") for each in failed}
    if lost != unconfirmed or not asked.issuperset(each.identifier for each in lost):
        return None
    steps = [each.step for each in dossier.operations]
    searches = dossier.searches or []
    if len(set(steps)) < len(steps) or len(searches) > 1:
        return None
    if any((each.result is SearchResult.PARTIAL) != bool(lost) for each in searches):
        return None
    outcomes = [outcome for each in dossier.operations for outcome in (each.outcome, *(each.performed or {}).values())]
    failed_searches = outcomes.count(Outcome.FAILED)
    if failed_searches > sum(each.request.path != world.document.path for each in failed):
        return None
    if lost:
        return "rejected, since the official source was unreachable"
    return "recorded as failed, since a search was unreachable" if failed_searches else None


FAILURES = Failures(setback=_setback)
