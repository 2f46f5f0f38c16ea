"""A correct domain that takes no lock to open a matter, and gives up with `unavailable` when a twin gets in first."""

import sqlalchemy as sa

from freezeproof_contracts.domain.records import Matter
from freezeproof_contracts.problems import UNAVAILABLE
from freezeproof_mutants._replacing import replace
from freezeproof_reference import app
from freezeproof_reference.kit.store import new_id
from freezeproof_reference.owners.domain import service
from freezeproof_reference.owners.domain.store import MatterRow


def open_matter(original, ctx, command):
    try:
        with ctx.write(new_id()) as db:
            row = service.MATTERS.replayed(db, command)
            return Matter.model_validate(row or db.add(MatterRow(**dict(command), domain_version=0)))
    except sa.exc.IntegrityError:
        raise UNAVAILABLE("another call has the key") from None


def create_app():
    replace(service.open_matter, open_matter)
    return app.create_app()
