from asmvm_isa.tile.movement.transfer_rules import LOAD_IS_ND  # noqa: F401
