"""Audits a folder that has a `resanity.audit-receipt.v2` in place of a manifest."""
