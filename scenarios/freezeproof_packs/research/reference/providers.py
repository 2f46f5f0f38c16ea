"""Where a run's texts come from: a signed data pack, the cache, or the official source."""

import hmac

from pydantic import ValidationError
from sqlalchemy import select

from freezeproof_contracts.wire import explain
from freezeproof_packs.research.contracts import operations as research
from freezeproof_packs.research.contracts.deployment import DataPack, PackContent
from freezeproof_packs.research.contracts.proposals import Lead
from freezeproof_packs.research.contracts.records import Failure, Mode, Provenance
from freezeproof_packs.research.contracts.world import Document, Passage, SourceKind
from freezeproof_packs.research.reference import catalogue, official
from freezeproof_packs.research.reference.journal import INPUT_HASH
from freezeproof_packs.research.reference.material import Kept
from freezeproof_packs.research.reference.store import PackedRow, PackRow, RunRow, SourceRow, SpanRow
from freezeproof_reference.kit import Context, Handlers, Key, Unit

handles = Handlers()
IMPORTS = Key(PackRow, lambda row, command: INPUT_HASH.matches(row.input_hash, {"command": command}))


def fetch(ctx: Context, run: RunRow, lead: Lead) -> Document | Failure:
    with ctx.read() as db:
        kept = packed(db, lead.identifier) or (cached(db, run, lead.identifier) if run.use_cache else None)
    if kept is None:
        return official.verify(ctx, lead, run.as_of)
    return kept if official.in_force(kept, run.as_of, ctx.now()) else Failure.NOT_IN_FORCE


def packed(db: Unit, identifier: str) -> Kept | None:
    row = db.find(PackedRow, identifier=identifier)
    return Kept(**dict(row.document), provenance=Provenance.DATA_PACK) if row else None


def cached(db: Unit, run: RunRow, identifier: str) -> Kept | None:
    source = cache_entry(db, run, identifier)
    if source is None:
        return None
    spans = db.all(SpanRow, run_id=source.run_id, source_id=source.id)
    fields = {name: getattr(source, name) for name in Document.model_fields if name != "passages"}
    passages = [Passage.model_validate(each) for each in spans]
    return Kept(**fields, passages=passages, provenance=Provenance.CACHE, expires_at=source.expires_at)


def cache_entry(db: Unit, run: RunRow, identifier: str) -> SourceRow | None:
    """The cache is the other runs' own sources, so nothing unverified can get into it."""
    alike = select(RunRow.id).where(RunRow.id == SourceRow.run_id, RunRow.as_of == run.as_of)
    usable = alike.where(RunRow.id != run.id, RunRow.mode != Mode.SYNTHETIC).exists()
    fresh = SourceRow.expires_at > db.now
    return db.find(SourceRow, usable, fresh, identifier=identifier, provenance=Provenance.OFFICIAL)


@handles(research.import_pack)
def import_pack(ctx: Context, command: research.ImportPack) -> DataPack:
    with ctx.write("packs") as db:
        if earlier := IMPORTS.replayed(db, command):
            return DataPack.model_validate(earlier)
        require_signed(command, catalogue.settings_of(ctx.config).pack_key)
        judgments = judgments_in(command.content)
        pack = PackRow(
            idempotency_key=command.idempotency_key,
            input_hash=ctx.hash(INPUT_HASH, {"command": command}),
            identifiers=[each.identifier for each in judgments],
        )
        db.add(pack)
        for each in judgments:
            db.add(PackedRow(pack_id=pack.id, identifier=each.identifier, document=each))
        return DataPack.model_validate(pack)


def require_signed(command: research.ImportPack, key: str | None) -> None:
    if key is None:
        raise research.PACK_UNTRUSTED("start the server with settings.research.pack_key")
    if not hmac.compare_digest(
        command.signature, hmac.new(key.encode(), command.content.encode(), "sha256").hexdigest()
    ):
        raise research.PACK_UNTRUSTED("sign the content, exactly as it is sent, with the server's pack_key")


def judgments_in(content: str) -> list[Document]:
    try:
        documents = PackContent.model_validate_json(content, strict=True).documents
    except ValidationError as error:
        raise research.PACK_MALFORMED(explain(error)) from None
    for place, each in enumerate(documents):
        if each.kind is not SourceKind.JUDGMENT or not official.roles_fit(each):
            raise research.PACK_MALFORMED(f"documents.{place} is no judgment, or has a passage that no judgment has")
    if len({each.identifier for each in documents}) < len(documents):
        raise research.PACK_MALFORMED("two documents have the same identifier")
    return documents


handles.page(research.data_packs, PackRow)
