"""All that a team has outlives the build, the folder and the store that it was made in."""

from freezeproof.checks import Stage, check
from freezeproof_packs.delegation.contracts import operations as delegation
from freezeproof_packs.delegation.contracts.records import Scope
from freezeproof_packs.delegation.scenarios import given, reads
from freezeproof_packs.delegation.scenarios.given import COORDINATE, WORK


@check("delegation.backup-and-upgrade")
def a_team_is_upgraded_restored_and_moved(s: Stage) -> None:
    member, project = given.member(s), given.linked(s, given.project(s), "docs")
    task, root = given.task(s, project, member), s.call(given.granting(s, member, COORDINATE, project))
    granting, teaching = given.granting(s, member, WORK, project, parent=root), given.remembering(s, Scope.SKILL)
    grant, skill = s.call(granting), s.call(teaching)
    worker = given.started(s, task, grant)
    worker.write("notes.md", "Half done.\n")
    worker.call(given.guessing(s, member, worker.id))
    worker.finish("Begun.")
    before = reads.everything(s)

    s.upgrade()
    s.clause("upgrade-keeps-records").expect("an upgrade changes no record", reads.everything(s), equals=before)
    s.clause("keys-replay").expect(
        "a key from before the upgrade replays", [s.attempt(granting), s.attempt(teaching)], equals=[grant, skill]
    )
    s.call(given.granting(s, member, WORK, project, parent=grant))
    before = reads.everything(s)

    s.restore()
    backup = s.clause("backup-is-whole")
    backup.expect("a backup holds every record", reads.everything(s), equals=before)
    successor = given.started(backup, task, grant)
    found = successor.run(f'cat notes.md "$DELEGATION_SKILLS/{skill.skill_name}/SKILL.md"').output
    backup.expect("it holds the task's work and the skills", found, equals=f"Half done.\n{skill.text}")
    successor.finish("Done.")

    before, archive = reads.everything(s), s.call(delegation.export_all())
    s.empty_stores()
    s.clause("archive-is-whole").call(delegation.import_all(archive=archive))
    s.clause("archive-is-whole").expect("an archive carries every record whole", reads.everything(s), equals=before)
