import importlib

import asmvm_isa
from asmvm import registry


def test_each_mnemonic_is_defined_once_and_starts_as_its_module_says():
    names = list(registry.installed().instructions)
    assert len(names) == len(set(names))
    for deferred in asmvm_isa.asmvm_instructions():
        for form in importlib.import_module(deferred.module).instructions:
            assert (form.symbol or form.mnemonic).upper().startswith(deferred.prefixes), deferred.module
