"""To be deleted once its callers import `asmvm.registry.catalog`."""

from asmvm.registry.catalog import entries, entry, waivers

__all__ = ["entries", "entry", "example", "waivers"]


def example(code):  # type: ignore[no-untyped-def]
    return entry(code).example
