"""The one way to the issues, pull requests and checks that the repositories' host keeps. It only reads."""

from freezeproof_packs.delegation.contracts import operations as delegation
from freezeproof_packs.delegation.contracts import remotes
from freezeproof_packs.delegation.contracts.records import Action
from freezeproof_packs.delegation.reference import rules
from freezeproof_packs.delegation.reference.callers import GuardedHandlers, post_of
from freezeproof_packs.delegation.reference.redaction import redacted
from freezeproof_packs.delegation.reference.store import RepositoryRow
from freezeproof_reference.kit import Context

handles = GuardedHandlers()


@handles(delegation.ask_host)
def ask_host(ctx: Context, request: delegation.AskHost) -> remotes.HostOutput:
    with ctx.read() as db:
        repository = db.get(RepositoryRow, request.repository_id)
        if post := post_of(ctx, db):
            rules.require_action(post.grant, Action.READ, repository.id)
    rules.require_read_only(request.command)
    return send(ctx, repository.name, request.command)


def send(ctx: Context, repository: str, command: str) -> remotes.HostOutput:
    return redacted(ctx.world(remotes.host(tenant=ctx.tenant, repository=repository, command=command)), real=True)
