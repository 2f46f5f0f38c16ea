"""What the research owner's writes may come to when a call fails."""

from collections.abc import Sequence

from freezeproof.checks import Exchange, Failures, Stage, Write
from freezeproof_packs.research.contracts import operations as research
from freezeproof_packs.research.contracts.records import CandidateState, Failure


def _setback(s: Stage, write: Write, failed: Sequence[Exchange]) -> str | None:
    if write.call.operation not in (research.perform, research.look_up):
        return None
    dossier = s.call(research.dossier(run_id=write.call.payload()["run_id"]))
    unconfirmed = [each for each in dossier.candidates if each.state is not CandidateState.CONFIRMED]
    lost = [each for each in unconfirmed if each.failure is Failure.UNREACHABLE and each.source_id is None]
    asked = {each.fields.get("identifier") for each in failed}
    if lost and lost == unconfirmed and asked.issuperset(each.identifier for each in lost):
        return "rejected, since the official source was unreachable"
    return None


FAILURES = Failures(setback=_setback)
