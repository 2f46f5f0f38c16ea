"""What the adapters add to `starter`, the code that `freezeproof init` writes, which speaks the protocol for them."""

from starter.process import Process, Unreachable

from adapter_shell.owner import Owner, app_factory

__all__ = ["Owner", "Process", "Unreachable", "app_factory"]
