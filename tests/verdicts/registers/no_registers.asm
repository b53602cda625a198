; This chip has no vector registers.
.arch 2201
VF                          ;! unsupported-op
ENDVF
