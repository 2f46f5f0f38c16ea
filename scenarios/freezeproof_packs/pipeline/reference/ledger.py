"""A book's artifacts and repair tickets, within one transaction. Text is only ever added."""

from typing import Any

from freezeproof_contracts.hashing import TEXT_HASH
from freezeproof_contracts.problems import NOT_FOUND
from freezeproof_packs.pipeline.contracts.answers import Audit
from freezeproof_packs.pipeline.contracts.records import ArtifactType, Dependency, StepKind, TicketState
from freezeproof_packs.pipeline.reference import layout, rules
from freezeproof_packs.pipeline.reference.rules import Slot
from freezeproof_packs.pipeline.reference.store import ArtifactRow, BookRow, TicketRow
from freezeproof_reference.kit import Context, Unit


class Ledger:
    def __init__(self, ctx: Context, db: Unit, book_id: str) -> None:
        self.ctx, self.db = ctx, db
        self.book = db.get(BookRow, book_id)
        self.heads = {Slot(row.type, row.chapter): row for row in db.all(ArtifactRow, book_id=book_id, head=True)}
        self.tickets = {
            row.chapter: row for row in db.all(TicketRow, book_id=book_id) if row.state is not TicketState.RESOLVED
        }

    def artifact(self, id: str) -> ArtifactRow:
        row = self.db.find(ArtifactRow, id=id, book_id=self.book.id)
        if row is None:
            raise NOT_FOUND()
        return row

    def read(self, head_ids: list[str]) -> list[ArtifactRow]:
        by_id = {row.id: row for row in self.heads.values()}
        return [by_id[id] for id in head_ids]

    def save_by_person(self, slot: Slot, text: str, **columns: Any) -> ArtifactRow:
        marked = self.mark_dependents(slot) if slot in self.heads else []
        row = self.append(slot, text, author=self.ctx.principal, protected=True, **columns)
        for each in marked:
            each.stale_by = row.id
        return row

    def save_note(self, about: ArtifactRow, text: str, asks_for: StepKind, candidate: int | None) -> None:
        note = self.save_by_person(Slot(ArtifactType.NOTE, about.chapter), text, asks_for=asks_for, candidate=candidate)
        note.dependencies = [Dependency(type=about.type, chapter=about.chapter, artifact_id=about.id)]

    def save_by_step(self, slot: Slot, text: str, step_id: str, passed: bool | None = None) -> ArtifactRow:
        # What rests on a stale version was marked with it, but for the texts that a person has since chosen to keep.
        if slot in self.heads and not self.heads[slot].stale:
            self.mark_dependents(slot)
        return self.append(slot, text, step_id=step_id, protected=False, passed=passed)

    def mark_dependents(self, changed: Slot) -> list[ArtifactRow]:
        reached = rules.dependents(self.heads, changed)
        if self.book.directed:
            reached = {slot for slot in reached if not layout.is_spared(self.heads, changed, slot)}
        for slot in reached:
            self.heads[slot].stale = True
        return [self.heads[slot] for slot in reached]

    def append(self, slot: Slot, text: str, **columns: Any) -> ArtifactRow:
        if previous := self.heads.get(slot):
            previous.head = False
        made_from = layout.inputs_in(self.heads, slot, bool(self.book.directed))
        inputs = [self.heads[each] for each in made_from if each in self.heads]
        row = self.heads[slot] = self.db.add(
            ArtifactRow(
                book_id=self.book.id,
                type=slot.type,
                chapter=slot.chapter,
                version=previous.version + 1 if previous else 1,
                head=True,
                text=text,
                content_hash=self.ctx.hash(TEXT_HASH, {"text": text}),
                dependencies=[Dependency(type=each.type, chapter=each.chapter, artifact_id=each.id) for each in inputs],
                stale=False,
                **columns,
            )
        )
        if slot.type is ArtifactType.CHAPTER and slot.chapter in self.tickets:
            self.tickets.pop(slot.chapter).state = TicketState.RESOLVED
        return row

    def note_failed_review(self, review: ArtifactRow) -> None:
        if ticket := self.tickets.get(review.chapter):
            ticket.review_id = review.id
            ticket.state = TicketState.NEEDS_PERSON if ticket.repair_id else TicketState.OPEN
        else:
            self.tickets[review.chapter] = self.db.add(
                TicketRow(book_id=self.book.id, chapter=review.chapter, review_id=review.id, state=TicketState.OPEN)
            )
        if self.book.directed:
            self.tickets[review.chapter].affected_chapters = self.scope_of(review)

    def scope_of(self, review: ArtifactRow) -> list[int]:
        named = Audit.model_validate_json(review.text).also_affects
        return sorted({review.chapter, *(each for each in named if 1 <= each <= self.book.chapters)})

    def note_risk(self, chapter: int) -> None:
        if ticket := self.tickets.get(chapter):
            ticket.risk_accepted = True

    def note_repair(self, draft: ArtifactRow) -> None:
        ticket = self.tickets[draft.chapter]
        ticket.repair_id, ticket.state = draft.id, TicketState.REPAIRED
