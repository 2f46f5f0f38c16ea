"""The repositories' host: what may be asked of it, and how little depends on it."""

from freezeproof.checks import Stage, call, check
from freezeproof_contracts.problems import UNAVAILABLE, Cause
from freezeproof_packs.delegation.contracts import operations as delegation
from freezeproof_packs.delegation.contracts.engines import Act, Say, Use
from freezeproof_packs.delegation.contracts.operations import HOST_READS, NOT_READ_ONLY, OUTSIDE_GRANT
from freezeproof_packs.delegation.contracts.records import Action, Refusal, Scope
from freezeproof_packs.delegation.scenarios import given, reads
from freezeproof_packs.delegation.scenarios.given import ALL_THAT_CAN_BE_GRANTED
from freezeproof_packs.delegation.scenarios.world import Remotes

_READS = (*HOST_READS, "pr view 12 --json title,reviews", "pr list --head fix/merge-2 --state all --limit 5")
_WRITES = ("pr merge 12", "pr review 12 --approve", "api repos/site/merges -f base=main")
_NOT_LISTED = (
    *(
        "pr create",
        "pr close 12",
        "issue comment 12",
        "issue delete 12",
        "repo delete",
        "run rerun 12",
        "pr checkout 12",
    ),
    *("secret list", "auth token", "pr", "pr viewer", "PR VIEW", "pr merge view", "pr view merge"),
    *("pr view 12 --web", "pr view 12 --repo other/site", "pr view 12 --repo=other/site", "pr list --json -X"),
    *("pr view https://code.invalid/other/site/pull/1", "pr view 12; pr merge 12", "pr view 12\npr merge 12"),
    "pr list --head $(id)",
)


@check("delegation.host-is-read-only")
def only_listed_reads_reach_the_host(s: Stage) -> None:
    passes, stopped, granted = map(s.clause, ("listed-reads-pass", "nothing-else-passes", "grant-comes-first"))
    member, site, docs, host = given.member(s), given.project(s), given.project(s, "docs"), s.world(Remotes)
    asking = delegation.ask_host(repository_id=site.repository_id)
    mighty = given.worker(s, given.task(s, site, member), member, ALL_THAT_CAN_BE_GRANTED)
    reader = given.worker(s, given.task(s, site, member), member, [Action.READ])
    s.call(given.granting(s, member, [Action.READ], docs))  # Its member's, but not its execution's.

    elsewhere = asking.but(repository_id=docs.repository_id)
    mighty.refused(granted, "a repository outside the grant is refused", elsewhere, OUTSIDE_GRANT)
    granted.expect("the host hears nothing of it", host.commands, equals=[])
    host.commands.clear()

    for command in _WRITES:
        mighty.refused(stopped, "no grant lets a worker write to the host", asking.but(command=command), NOT_READ_ONLY)
    others = (*_WRITES, *_NOT_LISTED)
    answers = {each: getattr(s.attempt(asking.but(command=each)), "code", "success") for each in others}
    stopped.expect("what is not listed is refused", answers, equals=dict.fromkeys(others, NOT_READ_ONLY.code))
    s.settle("delegation")
    stopped.expect("the host receives none of it", [each.command for each in host.commands], equals=[])
    due: list[tuple[str, Cause]] = [(mighty.id, OUTSIDE_GRANT), *[(mighty.id, NOT_READ_ONLY)] * len(_WRITES)]
    due += [(s.principal, NOT_READ_ONLY)] * len(others)
    s.clause("refusal-recorded").expect(
        "each refusal is recorded, with who tried it",
        [each.model_dump(include={"attempted", "requested_by", "code"}) for each in reads.every(s, Refusal)],
        equals=[{"attempted": "ask_host", "requested_by": who, "code": cause.code} for who, cause in due],
    )

    host.commands.clear()
    host.outputs = {each: f"{s.key('第')}\r\n\tas printed\n" for each in _READS}
    outputs = {each: passes.call(asking.but(command=each)).output for each in _READS[:-1]}
    outputs[_READS[-1]] = reader.call(asking.but(command=_READS[-1])).output
    passes.expect("each listed read gets the host's output", outputs, equals=host.outputs)
    passes.expect(
        "the host gets each as it was given",
        {(each.tenant, each.repository, each.command) for each in host.commands},
        equals={(s.tenant, "site", each) for each in _READS},
    )


@check("delegation.works-without-the-remote")
def local_work_needs_no_remote(s: Stage) -> None:
    local, told = s.clause("local-work-goes-on"), s.clause("failure-is-told")
    with s.cut(call(Remotes).before):
        s.kill()
        local.restart(must_start="the server starts without the remote")
        member, project = given.member(local), given.linked(local, given.project(local), "docs")
        task, entry = given.task(local, project, member), local.call(given.remembering(s, Scope.SKILL))
        worker = given.worker(local, task, member, ALL_THAT_CAN_BE_GRANTED)
        asking = delegation.ask_host(repository_id=project.repository_id)
        told.refused("a read of the host is refused as unavailable", asking, UNAVAILABLE)
        for action in (Act(do="fetch"), Act(do="push")):
            worker.refused(told, "so are a fetch and a push", action, UNAVAILABLE)
        worker.write("notes.md", "Written alone.\n")
        worker.do(Use(do="use", entry_id=entry.id))
        worker.do(Say(do="note", text="Still here."))
        local.expect("the task comes to its result", worker.finish("Done.").result, equals="Done.")
        local.call(delegation.export_all())

    told.call(asking)
    given.worker(told, task, member, ALL_THAT_CAN_BE_GRANTED).do(Act(do="push"))
    pushed = any("+Written alone." in each.diff for each in s.world(Remotes).pushes)
    told.expect("once the remote is back, the work can be pushed", pushed)
