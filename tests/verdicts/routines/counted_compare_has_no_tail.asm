; In counter mode a compare covers a partial repeat.
.tile a ub f32[64], fill=1
.tile m ub u8[32]
    SET_MASK_MODE counter
    SET_MASK 16
    VCMPS m, a, 0, mode=lt, repeat=1
    SET_MASK_MODE normal
