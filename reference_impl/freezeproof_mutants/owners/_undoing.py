"""For mutants that take back what has been admitted."""

from freezeproof_contracts.domain import operations as domain
from freezeproof_contracts.domain.records import Kind, Validity
from freezeproof_contracts.ids import MatterId
from freezeproof_contracts.security import operations as security
from freezeproof_contracts.security.records import Action
from freezeproof_reference.kit import Context


def withdraw_products(ctx: Context, matter_id: MatterId) -> None:
    for product in ctx.items(domain.versions(matter_id=matter_id, kind=Kind.WORK_PRODUCT)):
        if product.validity is Validity.CURRENT:
            allow = ctx.call(security.authorize(idempotency_key=product.id, action=Action.ADMIT, resource=matter_id))
            ctx.call(
                domain.admit(
                    idempotency_key=product.id,
                    matter_id=matter_id,
                    expected_domain_version=ctx.call(domain.matter(matter_id=matter_id)).domain_version,
                    proposal=product.id,
                    mutation=domain.Withdraw(type="withdraw", version_id=product.id),
                    authorization_id=allow.id,
                    security_epoch=allow.epoch,
                )
            )
