"""Tells the commit hook about each commit that changes rows. Business code knows nothing of it."""

from collections.abc import Sequence
from contextlib import suppress

from sqlalchemy import event
from sqlalchemy.orm import ORMExecuteState, Session

from freezeproof_contracts.problems import UNAVAILABLE
from freezeproof_reference.kit.ports import Unreachable, Wire
from freezeproof_reference.kit.store import Store


def send_notice(store: Store, wire: Wire, url: str, phase: str, tables: Sequence[str] = ()) -> None:
    notice = {"owner": store.owner, "phase": phase, "tables": tables}
    with suppress(Unreachable):
        if wire.request("the commit hook", "POST", url, "", notice, {}, None).status == 200:
            return
    raise UNAVAILABLE(f"the {store.owner} store did not answer")


def announce_commits(store: Store, wire: Wire, url: str) -> None:
    def written(session: Session) -> set[str]:
        tables: set[str] = session.info.setdefault("written", set())
        return tables

    def announce(session: Session, phase: str) -> None:
        if tables := written(session):
            send_notice(store, wire, url, phase, sorted(tables))

    @event.listens_for(store.sessions, "after_flush")
    def note_rows(session: Session, _: object) -> None:
        changed = [*session.new, *session.deleted, *filter(session.is_modified, session.dirty)]
        written(session).update(row.__tablename__ for row in changed)

    @event.listens_for(store.sessions, "do_orm_execute")
    def note_statement(state: ORMExecuteState) -> None:
        if state.is_insert or state.is_update or state.is_delete:
            written(state.session).update(mapper.class_.__tablename__ for mapper in state.all_mappers)

    @event.listens_for(store.sessions, "before_commit")
    def before(session: Session) -> None:
        session.flush()
        announce(session, "before")

    @event.listens_for(store.sessions, "after_transaction_end")
    def after(session: Session, transaction: object) -> None:
        if session.info.pop("committed", False):
            announce(session, "after")

    @event.listens_for(store.sessions, "after_commit")
    def committed(session: Session) -> None:
        session.info["committed"] = True  # Announced once the connection is back in its pool.
