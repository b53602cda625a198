; Every core runs what comes first, and then each section of its own kind.
; Holds on: 2201 3510
.blocks 2
.reg trail
    trail = 1
.core vector
    trail = trail * 10 + 2
.core cube
    trail = trail * 10 + 3
.core vector
    ASSERT trail == 12 && SUBBLOCK_NUM == 2 && BLOCK_NUM == 2, "a vector core"
.core cube
    ASSERT trail == 13 && SUBBLOCK_IDX == 0 && BLOCK_NUM == 2, "the cube core"
