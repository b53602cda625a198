"""The order in which 3510's axis reductions combine aligned data, in plain numpy. `op` is a ufunc."""

import numpy as np

VECTOR_BYTES, BLOCK_BYTES = 256, 32


def adjacent_tree(op, items):
    while len(items) > 1:
        items = op(items[0::2], items[1::2])
    return items[0]


def halve(op, items):
    while len(items) > 1:
        half = len(items) // 2
        items = op(items[:half], items[half:])
    return items[0]


def group_16(op, items):
    while len(items) >= 16:
        runs = items.reshape(-1, 16, items.shape[1])
        items = halve(op, runs.swapaxes(0, 1))
    return halve(op, items)


def main_and_tail(items, keep):
    main = 1
    while 2 * main <= len(items):
        main *= 2
    if keep and main == len(items):
        main //= 2
    return items[:main].copy(), items[main:]


def reduce_row(op, row, keep):
    lanes = VECTOR_BYTES // row.itemsize
    if len(row) <= lanes:
        if op.identity is None:  # no order changes a maximum or a minimum
            return op.reduce(row)
        if len(row) < lanes // 2:
            total, *blocks = row.reshape(-1, BLOCK_BYTES // row.itemsize)
            for block in blocks:
                total = op(total, block)
            return adjacent_tree(op, total)
        return adjacent_tree(op, np.pad(row, (0, lanes - len(row))))
    main, tail = main_and_tail(row, keep)
    in_place = len(tail) // lanes * lanes if keep else len(tail)
    for part in (tail[:in_place], tail[in_place:]):
        main[: len(part)] = op(main[: len(part)], part)
    return adjacent_tree(op, group_16(op, main.reshape(-1, lanes)))


def reduce_columns(op, matrix, keep):
    if len(matrix) == 1:
        return matrix[0]
    main, tail = main_and_tail(matrix, keep)
    main[: len(tail)] = op(main[: len(tail)], tail)
    is_grouped = VECTOR_BYTES // 2 < matrix[0].nbytes <= VECTOR_BYTES
    return (group_16 if is_grouped else halve)(op, main)
