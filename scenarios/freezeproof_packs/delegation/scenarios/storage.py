"""What is stored: all of it can be taken elsewhere, and none of it is a secret."""

import secrets
import zlib
from contextlib import suppress

from freezeproof.checks import Stage, check, commit
from freezeproof_contracts.values import PageQuery
from freezeproof_faults.world.vault import SECRET_PREFIX
from freezeproof_packs.delegation.contracts import operations as delegation
from freezeproof_packs.delegation.contracts.engines import Act, Say, Use
from freezeproof_packs.delegation.contracts.operations import BAD_ARCHIVE, NOT_EMPTY, OUTSIDE_GRANT, Archive
from freezeproof_packs.delegation.contracts.records import (
    Action,
    Channel,
    Event,
    Grant,
    Kind,
    Origin,
    Scope,
    State,
)
from freezeproof_packs.delegation.scenarios import given, reads
from freezeproof_packs.delegation.scenarios.given import COORDINATE, OTHER_BINDING, WORK
from freezeproof_packs.delegation.scenarios.workers import Pulse, Worker


@check("delegation.export")
def an_archive_reads_the_same_in_an_empty_store(s: Stage) -> None:
    lead, writer, project = given.member(s, "组长"), given.member(s), given.project(s)
    plan, part = given.task(s, project, lead, writer, brief="第一行\r\nSecond line"), given.task(s, project, writer)
    s.call(delegation.rebind(member_id=lead.id, **dict(OTHER_BINDING)))
    scopes = ((Scope.PERSONAL, lead), (Scope.PROJECT, project), (Scope.TEAM, None), (Scope.SKILL, None))
    entries = [s.call(given.remembering(s, scope, of)) for scope, of in scopes]
    granting = given.granting(s, lead, COORDINATE, project).but(purpose="To lead.")
    root = s.call(granting)
    top = given.started(s, plan, root)
    child = top.call(given.granting(s, writer, WORK, project, parent=root))
    Worker(s, top.call(given.dispatching(s, part, child, Origin.WORKER))).arrived().finish("A result.")
    top.do(Use(do="use", entry_id=entries[0].id))
    top.do(Say(do="note", text="Collected."))
    top.refused(s, "a worker without leave cannot push", Act(do="push"), OUTSIDE_GRANT)
    for _ in range(PageQuery().limit):  # So that they fill more than a page.
        s.call(given.remembering(s, Scope.PERSONAL, writer))
    midway = s.call(delegation.export_all())
    s.call(delegation.stop(execution_id=top.id))
    before, archive = reads.everything(s), s.call(delegation.export_all())
    s.require("there are records of every kind", all(before.values()))
    exported = {kind: [each for each in archive.records if each.kind == kind] for kind in Kind}
    s.clause("reads-the-same").expect("the export holds every record", exported, equals=before)

    s.empty_stores()
    s.require("the store is empty", not any(reads.everything(s).values()))
    for _ in range(2):
        imported = s.clause("reads-the-same").call(delegation.import_all(archive=archive))
        s.clause("reads-the-same").expect("all records read the same", reads.everything(s), equals=before)
        s.expect("the reply counts them", imported.records, equals=len(archive.records))
    s.refused("another archive is not merged in", delegation.import_all(archive=midway), NOT_EMPTY)
    s.expect("a key from before the export still replays", s.call(granting), equals=root)
    s.expect("work goes on under the imported grants", given.started(s, part, child).pulse(), equals=Pulse.ALIVE)

    s.empty_stores()
    widened = delegation.import_all(archive=_with_wider(archive, child))
    s.refused("an archive in which a grant outgrows its parent is refused", widened, BAD_ARCHIVE)
    s.expect("a refused import stores nothing", any(reads.everything(s).values()), equals=False)
    s.call(delegation.import_all(archive=midway))
    s.expect("an execution exported while running is lost", reads.execution(s, top.id).state, equals=State.LOST)


@check("delegation.export")
def a_killed_import_can_be_sent_again(s: Stage) -> None:
    member, project = given.member(s), given.project(s)
    s.call(given.granting(s, member, WORK, given.task(s, project, member)))
    before, importing = reads.everything(s), delegation.import_all(archive=s.call(delegation.export_all()))
    s.empty_stores()

    s.crash(importing, at=commit("delegation"))

    judged, left = s.clause("reads-the-same"), reads.everything(s)
    judged.expect("a killed import stores all or none", left, one_of=[before, {kind: [] for kind in Kind}])
    judged.call(importing)
    judged.expect("after a retry all records read the same", reads.everything(s), equals=before)


def _with_wider(archive: Archive, grant: Grant) -> Archive:
    wider = grant.model_copy(update={"actions": [*grant.actions, Action.PUSH]})
    return archive.model_copy(update={"records": [wider if each == grant else each for each in archive.records]})


@check("delegation.redact-before-write")
def a_marked_secret_is_in_nothing_stored(s: Stage) -> None:
    bodies: dict[str, str] = {}

    def marked(place: str) -> str:
        bodies[place] = secrets.token_hex(16)
        return f"ahead-of-{place} token={SECRET_PREFIX}{bodies[place]} and after"

    member = given.member(s, marked("name"))
    s.call(delegation.rebind(member_id=member.id, **{**dict(OTHER_BINDING), "role": marked("role")}))
    task = given.task(s, given.project(s), member, brief=marked("brief"))
    grant = s.call(given.granting(s, member, COORDINATE, task).but(purpose=marked("grant")))
    s.call(given.remembering(s, Scope.TEAM).but(text=marked("knowledge"), source=marked("source")))
    worker = given.started(s, task, grant)
    worker.call(given.granting(s, member, WORK, task, parent=grant).but(purpose=marked("handed-grant")))
    worker.call(given.teaching(s, given.skill_text(s, marked("learned"))))
    too_wide = given.granting(s, member, [Action.PUSH], task, parent=grant).but(purpose=marked("refusal"))
    worker.refused(s, "a child lies within its parent", too_wide, OUTSIDE_GRANT)
    worker.write("notes.md", marked("file"))
    worker.do(Say(do="note", text=marked("event")))
    worker.do(Say(do="log", text=f"A first line\n{marked('log')}"))
    logged = s.eventually(lambda: any(e.channel is Channel.LOG and "-of-log" in e.text for e in reads.every(s, Event)))
    s.expect("what a worker prints is kept", logged)
    worker.finish(marked("result"))

    kept = s.call(delegation.export_all()).model_dump_json()
    stores = stored_bytes(s)
    for words in (b"ahead-of-knowledge", b"ahead-of-file"):
        s.require("the stores and the worktree can be searched", any(words in data for data in stores.values()))
    stores["the export"] = kept.encode()
    leaks = {place: [name for name, data in stores.items() if body.encode() in data] for place, body in bodies.items()}
    s.clause("nothing-stored").expect(
        "no secret is in anything stored", {place: at for place, at in leaks.items() if at}, equals={}
    )
    lost = [place for place in bodies if f"ahead-of-{place} " not in kept and place not in ("file", "refusal")]
    s.expect("the words around each secret are kept", lost, equals=[])


def stored_bytes(s: Stage) -> dict[str, bytes]:
    return {name: data + _inflated(data) for name, data in s.visible_stores().items()}


def _inflated(data: bytes) -> bytes:
    """Git compresses each loose object."""
    with suppress(zlib.error):
        return zlib.decompress(data)
    return b""
