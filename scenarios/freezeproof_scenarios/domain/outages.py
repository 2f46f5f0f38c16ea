"""The domain's work under failed calls and outages."""

from freezeproof.checks import Failures, Stage, Write, call
from freezeproof_contracts.application import operations as application
from freezeproof_contracts.domain import operations as domain
from freezeproof_contracts.domain.records import Kind
from freezeproof_contracts.problems import Problem
from freezeproof_scenarios.domain import given

_NOTICE = call(application.note_invalidation)


def _invalidating(s: Stage) -> Write:
    matter = given.matter(s)
    given.work_product(s, given.document(s, matter))

    def told() -> object:
        """A backend that serves application too may tell it in process, and then no call is seen or failed."""
        answered = [each for each in s.calls(_NOTICE) if each.applied and each.reply and each.reply.status == 200]
        heard = {each.fields.get("invalidation_id") for each in answered}
        return {"application was told": [e.id in heard for e in s.items(domain.invalidations(matter_id=matter))]}

    def admits_another() -> bool:
        other = given.admission(s, given.matter(s), given.draft(Kind.CLAIM, "notice"))
        return not isinstance(s.attempt(other), Problem)

    return Write(
        given.admission(s, matter, given.draft(Kind.DOCUMENT, "lease", "Revised.")),
        lambda: given.facts(s, matter),
        elsewhere=told,
        outage=_NOTICE,
        bystander=admits_another,
    )


FAILURES = Failures(work={"an admission and its notice": _invalidating})
