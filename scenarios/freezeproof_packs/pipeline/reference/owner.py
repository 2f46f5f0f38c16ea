"""What the reference finds through the entry point."""

from pathlib import Path

from freezeproof_packs.pipeline.contracts.contract import CONTRACT
from freezeproof_packs.pipeline.reference import analyses, candidates, jobs, projections, service, store
from freezeproof_reference.kit import Job, Owner

OWNERS = (
    Owner(
        contract=CONTRACT,
        handlers=(service.handles, candidates.handles, analyses.handles, projections.handles),
        metadata=store.PipelineRow.metadata,
        migrations=Path(__file__).with_name("migrations"),
        jobs=(Job(store.CommandRow, jobs.take_step), Job(store.AnalysisRow, analyses.answer)),
        rehearsal=Path(__file__).with_name("rehearsal"),
        by_default=False,
    ),
)
