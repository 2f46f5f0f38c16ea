"""The reference owner, but wherever the contract allows several answers it gives another."""

import sqlalchemy as sa
from fastapi import FastAPI

from freezeproof_contracts.problems import NOT_FOUND, Refusal
from freezeproof_packs.delegation.contracts.operations import OUTSIDE_GRANT
from freezeproof_packs.delegation.contracts.records import Kind
from freezeproof_packs.delegation.reference import redaction, rules, service
from freezeproof_packs.delegation.reference.rules import Post, require_may_grant, require_plain_path
from freezeproof_packs.delegation.reference.service import visible_to
from freezeproof_reference import app


def create_app() -> FastAPI:
    rules.require_may_grant = _no_parent_is_outside_the_grant
    rules.require_plain_path = _a_path_outside_is_not_found
    service.visible_to = _other_lists_are_empty
    redaction._stand_in = _a_secret_leaves_one_letter
    return app.create_app()


def _no_parent_is_outside_the_grant(post: Post, parent_id: str | None) -> None:
    """A worker "must name its own grant as the parent", and naming none is one way not to."""
    if parent_id is None:
        raise OUTSIDE_GRANT("a worker can hand on only its own grant")
    require_may_grant(post, parent_id)


def _a_path_outside_is_not_found(path: str) -> None:
    """Of a path: "One that leaves the worktree or enters `.git` is refused", with no code named."""
    try:
        require_plain_path(path)
    except Refusal:
        raise NOT_FOUND("the worktree has no such file") from None


def _other_lists_are_empty(post: Post, kind: Kind) -> sa.ColumnElement[bool]:
    """Of `records`: "A worker gets the knowledge that reaches it and, with `observe`, its own dispatches"."""
    try:
        return visible_to(post, kind)
    except Refusal:
        return sa.false()


def _a_secret_leaves_one_letter(length: int) -> str:
    """Of a secret: "What replaces it is the server's choice"."""
    return "X"
