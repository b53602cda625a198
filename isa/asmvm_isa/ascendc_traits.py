from asmvm_isa.traits import CopyUnit, VectorRoutines  # noqa: F401
