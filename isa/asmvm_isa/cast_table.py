from asmvm_isa.traits import Cast, CastTable, Rounding  # noqa: F401
