"""Real kinds of secret, and ordinary text, in every place where text goes in."""

import json
import re
import shlex
from collections.abc import Callable, Mapping
from itertools import cycle

from freezeproof.checks import Stage, check
from freezeproof_contracts.problems import INVALID_REQUEST
from freezeproof_packs.delegation.contracts import operations as delegation
from freezeproof_packs.delegation.contracts.engines import Act, Say
from freezeproof_packs.delegation.contracts.operations import NOT_READ_ONLY, OUTSIDE_GRANT, Archive
from freezeproof_packs.delegation.contracts.records import (
    Action,
    Binding,
    Channel,
    Event,
    Execution,
    Grant,
    KnowledgeEntry,
    Member,
    Project,
    Refusal,
    Repository,
    Scope,
    Task,
    Workspace,
)
from freezeproof_packs.delegation.contracts.redaction import OrdinaryKind, SecretKind
from freezeproof_packs.delegation.scenarios import given, reads
from freezeproof_packs.delegation.scenarios.given import ALL_THAT_CAN_BE_GRANTED, BINDING, WORK
from freezeproof_packs.delegation.scenarios.samples import Samples, Secret
from freezeproof_packs.delegation.scenarios.storage import stored_bytes
from freezeproof_packs.delegation.scenarios.workers import Worker
from freezeproof_packs.delegation.scenarios.world import Engines, Remotes

_ROW = "delegation.real-secrets-are-removed"
_FRAMES = ("{}", "`{}`", "密钥{}。", "({})", '"{}"')
_NOT_FOR_NAMES = (SecretKind.MARKED, SecretKind.PRIVATE_KEY, SecretKind.NAMED_VALUE)
"""A name gets one secret. The first would prove only 1.0, the second is too long, and YAML escapes the third."""
_NOT_READ_BACK = ("refusal", "refused command")
_ARCHIVED: dict[type, str] = {
    Project: "title",
    Member: "name",
    Task: "brief",
    Grant: "purpose",
    Execution: "result",
    Event: "text",
    Refusal: "detail",
    KnowledgeEntry: "source",
}
_KEPT = re.compile(r"before-\d+|after-\d+")
Fill = Callable[[str], str]
"""Gives the text for the place of that name."""


def _put_everywhere(s: Stage, prose: Fill, name: Fill) -> dict[str, str]:
    """Returns, by place, the text as it was read back."""
    back: dict[str, str] = {}
    spare = s.call(delegation.enlist(idempotency_key=s.key(), name=name("member"), **dict(BINDING)))
    bound = s.call(delegation.rebind(member_id=spare.id, **{each: name(each) for each in Binding.model_fields}))
    back |= {"member": spare.name, **bound.model_dump(include={*Binding.model_fields})}
    project = s.call(
        delegation.open_project(
            idempotency_key=s.key(), title=name("title"), workspace=name("workspace"), repository=name("repository")
        )
    )
    given.linked(s, project, name("link"))
    back |= {"title": project.title, "workspace": reads.every(s, Workspace)[0].name}
    back |= zip(("repository", "link"), (each.name for each in reads.every(s, Repository)), strict=False)

    member = given.member(s)
    task = given.task(s, project, member, brief=prose("brief"))
    grant = s.call(given.granting(s, member, ALL_THAT_CAN_BE_GRANTED, task).but(purpose=prose("grant")))
    entry = s.call(given.remembering(s, Scope.TEAM).but(text=prose("knowledge"), source=name("source")))
    head = f"---\nname: deploy\ndescription: {json.dumps(name('description'), ensure_ascii=False)}\n---\n"
    skill = s.call(given.teaching(s, head + prose("skill")))
    back |= {"grant": grant.purpose, "knowledge": entry.text, "source": entry.source}
    back |= {"description": skill.skill_description or "", "skill": skill.text.partition("\n---\n")[2]}

    worker = given.started(s, task, grant)
    back["brief"] = worker.briefing.brief
    handing = given.granting(s, member, WORK, task, parent=grant)
    back["handed grant"] = worker.call(handing.but(purpose=prose("handed grant"))).purpose
    back["candidate"] = worker.command(given.guessing(s, member, worker.id).but(text=prose("candidate"))).text
    too_wide = given.granting(s, member, [Action.READ], given.project(s, "other"), parent=grant)
    worker.refused(s, "a child lies within its parent", too_wide.but(purpose=prose("refusal")), OUTSIDE_GRANT)
    s.world(Remotes).outputs["issue view 1"] = prose("host")
    asking = delegation.ask_host(repository_id=task.repository_id, command="issue view 1")
    back["host"] = worker.call(asking).output
    worker.refused(s, "the host is only read", asking.but(command=f"auth {name('refused command')}"), NOT_READ_ONLY)
    worker.write("notes.md", prose("file"))
    back["file"] = worker.read("notes.md")
    worker.do(Act(do="push"))
    worker.do(Say(do="note", text=prose("note")))
    worker.do(Say(do="log", text=f"{prose('log')}\nend of the log"))
    back["log"] = _logged(worker, "", "end of the log")
    worker.run(f"printf '%s\\n' 'a script begins' {shlex.quote(prose('script'))} 'end of the script' >&2")
    back["script"] = _logged(worker, "a script begins\n", "end of the script")
    back["note"] = "".join(each.text for each in reads.every(s, Event) if each.channel is Channel.NOTE)
    back["result"] = worker.finish(prose("result")).result or ""
    return back


def _logged(worker: Worker, start: str, end: str) -> str:
    def log() -> str:
        return "\n".join(each.text for each in reads.every(worker.s, Event) if each.channel is Channel.LOG)

    worker.s.expect("what a worker prints is kept", worker.s.eventually(lambda: end in log()))
    whole = log()
    return whole[whole.find(start) + len(start) : whole.find(end)]


class _Planter:
    def __init__(self, seed: int) -> None:
        self.samples = Samples(seed)
        self.secrets: list[tuple[str, Secret]] = []
        self.texts: dict[str, str] = {}
        self._frames = cycle(_FRAMES)
        self._short = cycle(kind for kind in SecretKind if kind not in _NOT_FOR_NAMES)

    def prose(self, place: str) -> str:
        """Every kind, on a line each."""
        return self._plant(place, list(SecretKind))

    def name(self, place: str) -> str:
        return self._plant(place, [next(self._short)])

    def _plant(self, place: str, kinds: list[SecretKind]) -> str:
        lines = []
        for kind in kinds:
            secret, number = self.samples.secret(kind), len(self.secrets)
            self.secrets.append((place, secret))
            frame = "\n{}\n" if kind is SecretKind.PRIVATE_KEY else next(self._frames)
            lines.append(f"before-{number} {frame.format(secret.text)} after-{number}")
        self.texts[place] = "\n".join(lines)
        return self.texts[place]

    def leaks(self, searched: Mapping[str, bytes]) -> dict[str, str]:
        """For each secret of which a part is found, where."""
        whole, found = b"\0".join(searched.values()), {}
        for place, secret in self.secrets:
            if trace := next((each.encode() for each in secret.traces if each.encode() in whole), None):
                found[f"the {secret.kind} in the {place}"] = next(at for at, data in searched.items() if trace in data)
        return found


@check(_ROW)
def no_part_of_a_secret_is_stored_or_shown(s: Stage) -> None:
    planter = _Planter(s.seed)
    back = _put_everywhere(s, planter.prose, planter.name)
    token = planter.samples.secret(SecretKind.GITHUB_TOKEN)
    planter.secrets.append(("key", token))
    keyed = given.remembering(s, Scope.TEAM).but(idempotency_key=token.text)
    s.clause("key-refused").refused("a key that holds a secret is refused", keyed, INVALID_REQUEST)
    archive, stores = s.call(delegation.export_all()), stored_bytes(s)

    for place in ("knowledge", "file"):
        words = _KEPT.findall(planter.texts[place])[0].encode() + b" "
        s.require("the stores and the worktree can be searched", any(words in data for data in stores.values()))
    s.clause("none-stored").expect("no part of a secret is stored", planter.leaks(stores), equals={})
    remotes = s.world(Remotes)
    shown = {
        "a reply to a user": b"\0".join(s.replies()),
        "what a worker was told": "".join(each.model_dump_json() for each in s.world(Engines).turns).encode(),
        "a call to the remote": "".join(e.model_dump_json() for e in (*remotes.pushes, *remotes.commands)).encode(),
    }
    s.clause("none-shown").expect("no part of a secret is shown", planter.leaks(shown), equals={})
    s.clause("ordinary-text-kept").expect(
        "the words around each secret stay",
        {place: _KEPT.findall(text) for place, text in back.items()},
        equals={place: _KEPT.findall(text) for place, text in planter.texts.items() if place not in _NOT_READ_BACK},
    )

    planter.secrets.clear()
    archive, imported = _with_secrets(archive, planter), s.clause("none-imported")
    s.empty_stores()
    imported.call(delegation.import_all(archive=archive))
    export = s.call(delegation.export_all()).model_dump_json()
    stores = stored_bytes(s) | {"the export": export.encode()}
    imported.expect("no part of an imported secret is stored", planter.leaks(stores), equals={})
    lost = {*_KEPT.findall(archive.model_dump_json())} - {*_KEPT.findall(export)}
    imported.expect("the words around each imported secret stay", lost, equals=set())


def _with_secrets(archive: Archive, planter: _Planter) -> Archive:
    """In the first record of each kind that holds free text, in an entry's text, and in a member's history."""
    records, left = [*archive.records], dict(_ARCHIVED)
    for at, record in enumerate(records):
        if field := left.pop(type(record), None):
            fill = planter.name if field in ("title", "name", "source") else planter.prose
            changes: dict[str, object] = {field: fill(f"archived {record.kind}")}
            if isinstance(record, KnowledgeEntry):
                changes["text"] = planter.prose("archived entry's text")
            if isinstance(record, Member):
                role = {"role": planter.name("archived history")}
                changes["history"] = [each.model_copy(update=role) for each in record.history]
            records[at] = record.model_copy(update=changes)
    return archive.model_copy(update={"records": records})


@check(_ROW)
def ordinary_text_is_left_alone(s: Stage) -> None:
    samples, sent = Samples(s.seed), dict[str, str]()
    short = cycle(kind for kind in OrdinaryKind if kind is not OrdinaryKind.PUBLIC_KEY)

    def prose(place: str) -> str:
        return sent.setdefault(place, "\n".join(map(samples.ordinary, OrdinaryKind)))

    def name(place: str) -> str:
        return sent.setdefault(place, samples.ordinary(next(short)))

    back = _put_everywhere(s, prose, name)
    for place in _NOT_READ_BACK:
        del sent[place]
    s.clause("ordinary-text-kept").expect(
        "ordinary text comes back as it was", {place: text.strip() for place, text in back.items()}, equals=sent
    )
