; Holds on: 2002 3113
.core cube
.core vector                            ;! unsupported-op
