"""The step modules that only a directed book has."""

from freezeproof_packs.pipeline.contracts.answers import Candidate, Candidates, Payoffs
from freezeproof_packs.pipeline.contracts.directing import PLOTTER, PROPOSER
from freezeproof_packs.pipeline.contracts.operations import REVIEWER
from freezeproof_packs.pipeline.contracts.records import ArtifactType as Type
from freezeproof_packs.pipeline.contracts.records import StepKind
from freezeproof_packs.pipeline.reference.ledger import Ledger
from freezeproof_packs.pipeline.reference.planning import Facts
from freezeproof_packs.pipeline.reference.rules import Slot
from freezeproof_packs.pipeline.reference.steps import Copy, StepModule, registered


@registered
class WritePromises(StepModule):
    kind, produces = StepKind.PROMISES, Type.PROMISES
    instruction = "List what this contract leads a reader to expect, and by when each promise must be kept."


@registered
class WriteWorldRules(StepModule):
    kind, produces = StepKind.WORLD_RULES, Type.WORLD_RULES
    instruction = "State the rules of this story's world that no chapter may break."


@registered
class WriteCharacters(StepModule):
    kind, produces = StepKind.CHARACTERS, Type.CHARACTERS
    instruction = "Describe the characters that this outline needs, each with a motive, the protagonist first."


@registered
class WriteCharacterRules(StepModule):
    kind, produces = StepKind.CHARACTER_RULES, Type.CHARACTER_RULES
    instruction = "For each character, state what they know, what they would never do, and how they may change."


@registered
class WriteVolumes(StepModule):
    kind, produces = StepKind.VOLUMES, Type.VOLUMES
    instruction = "Divide the {chapters} chapters into volumes, and give each volume its goal and its turning point."


@registered
class WritePayoffs(StepModule):
    kind, produces, role, answer = StepKind.PAYOFFS, Type.PAYOFFS, PLOTTER, Payoffs
    instruction = "List what the {chapters} chapters foreshadow, where each thing is planted, and where it is paid off."


@registered
class WriteTitles(StepModule):
    kind, produces = StepKind.TITLES, Type.TITLES
    instruction = "Give each of the {chapters} chapters a title of its own, one to a line."


@registered
class WriteContext(StepModule):
    kind, produces = StepKind.CONTEXT, Type.CONTEXT
    instruction = "Gather all that the writer of chapter {chapter} must know: its tasks, people and past."

    def background(self, chapter: int) -> tuple[Slot, ...]:
        return (Slot(Type.CONTINUITY, chapter - 1),)


@registered
class SyncContinuity(StepModule):
    kind, produces = StepKind.CONTINUITY, Type.CONTINUITY
    instruction = "Record what is true at the end of chapter {chapter}: who is where, who knows what, and what is open."


@registered
class JudgeRetention(StepModule):
    kind, produces, role = StepKind.RETENTION, Type.RETENTION, REVIEWER
    instruction = "Say why a reader would go on after chapter {chapter}, or stop, and which promises it keeps."

    def background(self, chapter: int) -> tuple[Slot, ...]:
        return (Slot(Type.PROMISES),)


@registered
class CommitState(Copy):
    """Makes the continuity the chapter's state, once its retention has been judged too."""

    kind, produces = StepKind.STATE, Type.STATE


@registered
class ReviewWindow(StepModule):
    kind, produces, role = StepKind.ROLLING_REVIEW, Type.ROLLING_REVIEW, REVIEWER
    instruction = "Read these chapters' records together, and report repetition, drift and contradictions."


@registered
class Propose(StepModule):
    kind, produces, role, answer = StepKind.CANDIDATES, Type.CANDIDATES, PROPOSER, Candidates
    instruction = "Propose three different books of {chapters} chapters that this idea could become."

    def background(self, chapter: int) -> tuple[Slot, ...]:
        return (Slot(Type.NOTE),)


@registered
class RefineCandidates(Propose):
    kind = StepKind.REFINE_CANDIDATES
    instruction = "Rework these candidates as the note asks. Answer with them all, in the same order."

    def sources(self, facts: Facts, chapter: int) -> tuple[Slot, ...]:
        return Slot(Type.IDEA), Slot(Type.CANDIDATES)

    def fit(self, ledger: Ledger, text: str) -> str | None:
        old, new = (
            Candidates.model_validate_json(each).candidates for each in (ledger.heads[Slot(Type.CANDIDATES)].text, text)
        )
        merged = self.merge(old, new, ledger.heads[Slot(Type.NOTE)].candidate or 0)
        return Candidates(candidates=merged).model_dump_json() if merged else None

    def merge(self, old: list[Candidate], new: list[Candidate], number: int) -> list[Candidate] | None:
        return new


@registered
class PatchCandidate(RefineCandidates):
    kind = StepKind.PATCH_CANDIDATE
    instruction = "Change candidate {candidate} as the note asks. Answer with them all, in the same order."

    def merge(self, old: list[Candidate], new: list[Candidate], number: int) -> list[Candidate] | None:
        return [*old[: number - 1], new[number - 1], *old[number:]] if len(new) >= number else None


@registered
class RefineTitles(RefineCandidates):
    kind = StepKind.REFINE_TITLES
    instruction = "Give these candidates better titles, as the note asks. Answer with them all, in the same order."

    def merge(self, old: list[Candidate], new: list[Candidate], number: int) -> list[Candidate] | None:
        merged = [Candidate(title=after.title, premise=before.premise) for before, after in zip(old, new, strict=False)]
        return merged if len(merged) == len(old) else None


class Rewrite(StepModule):
    """Makes a place's next version from its present one and a person's note."""

    def sources(self, facts: Facts, chapter: int) -> tuple[Slot, ...]:
        return self.target(chapter), Slot(Type.NOTE, chapter)


@registered
class RepairTitles(Rewrite):
    kind, produces = StepKind.REPAIR_TITLES, Type.TITLES
    instruction = "Mend these titles as the note asks. Answer with all {chapters}, one to a line."


@registered
class RepairQuality(Rewrite):
    kind, produces = StepKind.QUALITY_REPAIR, Type.DRAFT
    instruction = "Improve chapter {chapter} as the note asks, and no more. Answer with the chapter alone."
