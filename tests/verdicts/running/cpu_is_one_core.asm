; On `cpu` one core has both units.
.arch cpu
.in   x f16[16, 16]
.tile a      ub f16[16, 16]
.tile staged l1 f16[16, 16]
    TLOAD a, x
    TLOAD staged, x
