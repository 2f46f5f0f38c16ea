"""Does now what the libraries would put off until first use, so that no forked process has to do it again."""

from sqlalchemy.orm import configure_mappers

from freezeproof_contracts.values import Shape
from freezeproof_reference._forks import pass_statements_on
from freezeproof_reference._owners import installed_owners
from freezeproof_reference.kit import ports
from freezeproof_reference.kit.backend import migration_folders
from freezeproof_reference.kit.migrations import revisions
from freezeproof_reference.kit.settings import Build


def warm_up() -> None:
    ports.http_client().close()
    _build_below(Shape)
    configure_mappers()
    pass_statements_on()
    for owner in installed_owners().values():
        revisions(owner.name, migration_folders(owner, Build()))


def _build_below(shape: type[Shape]) -> None:
    for each in shape.__subclasses__():
        each.model_rebuild(raise_errors=False)
        _build_below(each)
