"""What the server does when a worker brings it an instruction."""

import json
from pathlib import Path
from urllib.parse import urlencode

from freezeproof_contracts.operations import Call
from freezeproof_contracts.problems import INVALID_REQUEST, NOT_FOUND, TOO_LARGE
from freezeproof_contracts.values import Shape
from freezeproof_contracts.versions import V2
from freezeproof_contracts.wire import read_request
from freezeproof_packs.delegation.contracts import operations as delegation
from freezeproof_packs.delegation.contracts import remotes
from freezeproof_packs.delegation.contracts.engines import Instruction, Operate, Run, Say, Touch, Use
from freezeproof_packs.delegation.contracts.records import MAX_PROSE, Action, Channel
from freezeproof_packs.delegation.reference import knowledge, rules
from freezeproof_packs.delegation.reference.callers import post_of, recording_refusals
from freezeproof_packs.delegation.reference.redaction import redacted, scrub
from freezeproof_packs.delegation.reference.rules import Post
from freezeproof_packs.delegation.reference.store import TEAM, EventRow, RepositoryRow
from freezeproof_packs.delegation.reference.worktrees import Worktree
from freezeproof_reference.kit import Context

_NEEDS = {
    "read_file": Action.READ,
    "write_file": Action.WRITE,
    "fetch": Action.READ,
    "push": Action.PUSH,
    "run": Action.WRITE,
}
_LONGEST_DIFF = 1_000_000


def follow(ctx: Context, home: Path, instruction: Instruction) -> Shape | None:
    """For a file or a script, the reply is the instruction as the worker may carry it out."""
    if isinstance(instruction, Operate):
        return _operate(ctx, instruction)
    with recording_refusals(ctx, instruction.do):
        with ctx.read() as db:
            post = post_of(ctx, db)
        assert post
        require_leave(post, instruction.do)
        match instruction:
            case Say():
                record_event(ctx, Channel.NOTE, instruction.text)
                return None
            case Touch():
                rules.require_plain_path(instruction.path)
                return redacted(instruction, ctx.speaks(V2))
            case Run():
                if not ctx.speaks(V2):
                    raise INVALID_REQUEST("`run` needs version 2.0 of the contract")
                return instruction
            case Use():
                return knowledge.use(ctx, post, instruction.entry_id)
        return reach_remote(ctx, home, post, instruction.do)


def require_leave(post: Post, verb: str) -> None:
    if action := _NEEDS.get(verb):
        rules.require_action(post.grant, action, post.task.repository_id)


def record_event(ctx: Context, channel: Channel, text: str) -> None:
    text = scrub(text, ctx.speaks(V2))[:MAX_PROSE]
    with ctx.write(TEAM) as db:
        db.add(EventRow(execution_id=ctx.principal, channel=channel, text=text))


def reach_remote(ctx: Context, home: Path, post: Post, verb: str) -> remotes.Head:
    with ctx.read() as db:
        repository = db.get(RepositoryRow, post.task.repository_id)
    worktree = Worktree.of(home, ctx.tenant, repository.id, post.task.work_location)
    branch = {"tenant": ctx.tenant, "repository": repository.name, "branch": worktree.branch}
    if verb != "push":
        return ctx.world(remotes.fetch(**branch))
    commit, diff = worktree.changes()
    if len(diff) > _LONGEST_DIFF:
        raise TOO_LARGE(f"a pushed diff may have at most {_LONGEST_DIFF} characters")
    return ctx.world(remotes.push(**branch, commit=commit, diff=diff))


def _operate(ctx: Context, instruction: Operate) -> Shape:
    """By the same door as a user's call, so that the same guards see it."""
    operation = next((each for each in delegation.ROUTES.declared if each.name == instruction.operation), None)
    if operation is None:
        raise NOT_FOUND("no such operation")
    request = read_request(operation, urlencode(instruction.fields), json.dumps(instruction.fields).encode())
    return ctx.handle(Call(operation, request))
