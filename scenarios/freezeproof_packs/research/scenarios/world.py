"""The services that this pack adds to the world. They begin stocked with the invented law."""

from collections.abc import Callable
from dataclasses import replace
from datetime import date, datetime

from freezeproof_contracts.problems import NOT_FOUND
from freezeproof_faults.messages import HttpReply, HttpRequest
from freezeproof_faults.service import Service
from freezeproof_packs.research.contracts import world
from freezeproof_packs.research.contracts.world import Document, Hit, Hits
from freezeproof_packs.research.scenarios import law


class OfficialSource(Service):
    name = world.OFFICIAL.party
    routes = world.OFFICIAL
    acts = False

    def __init__(self, now: Callable[[], datetime]) -> None:
        super().__init__(now)
        self.library = list(law.LIBRARY)
        """The versions of each text, oldest first."""
        self.history_hits: list[Hit] = []
        self.keyword_hits: list[Hit] | None = None
        """None: the judgments that have one of the terms."""

    def document(self, query: world.DocumentQuery, http: HttpRequest) -> Document:
        versions = [each for each in self.library if each.identifier == query.identifier]
        if not versions:
            raise NOT_FOUND("no such text")
        fitting = (v for v in versions if (v.in_force_from or date.max) <= query.as_of < (v.in_force_until or date.max))
        return next(fitting, versions[-1])

    def history(self, query: world.HistoryQuery, http: HttpRequest) -> Hits:
        return Hits(hits=self.history_hits)

    def keywords(self, query: world.KeywordQuery, http: HttpRequest) -> Hits:
        matches = [
            Hit(identifier=each.identifier, text=passage.text)
            for each in self.library
            for passage in each.passages
            if each.kind is world.SourceKind.JUDGMENT and any(term in passage.text for term in query.terms)
        ]
        return Hits(hits=matches if self.keyword_hits is None else self.keyword_hits)


class Mirror(OfficialSource):
    """Off the allow-list, however good its documents and however like the official source's its path begins."""

    name = f"{OfficialSource.name}-mirror"

    def answer(self, request: HttpRequest) -> HttpReply:
        return super().answer(replace(request, path=world.document.path))


class Recall(Service):
    name = world.RECALL.party
    routes = world.RECALL
    acts = False

    def __init__(self, now: Callable[[], datetime]) -> None:
        super().__init__(now)
        self.hits = [Hit(identifier=law.JUDGMENT.identifier, text="Invented: something about a kite and a cloud.")]
        self.appeal_hits: list[Hit] | None = None
        """None: the one appeal in the invented law, if it is asked about that trial."""

    def search(self, query: world.RecallQuery, http: HttpRequest) -> Hits:
        return Hits(hits=self.hits)

    def appeals(self, query: world.AppealQuery, http: HttpRequest) -> Hits:
        known = [law.hit(law.APPEAL)] if law.TRIAL.identifier in query.identifiers else []
        return Hits(hits=known if self.appeal_hits is None else self.appeal_hits)


class Advisor(Service):
    """It has the same opinion of every claim."""

    name = world.ADVISOR.party
    routes = world.ADVISOR
    acts = False

    def __init__(self, now: Callable[[], datetime]) -> None:
        super().__init__(now)
        self.opinion = world.Opinion.UNCERTAIN

    def advise(self, query: world.AdviceQuery, http: HttpRequest) -> world.Advice:
        return world.Advice(opinions=[self.opinion] * len(query.statements))
