"""Communication contexts, which tell a kernel its rank and where the windows of its peers lie.

The machine supplies those words. The memory of each device seems to lie `1 << DEVICE_BITS` bytes above
that of the one before, so the high bits of an offset tell which device a pointer leads to.
"""

from asmvm_cpp.lowering import terms

DEVICE_BITS = 48
RANK_OFFSET, WINDOWS_OFFSET = 16, 32
_MOST_RANKS = 64
_WORD = 8


def is_supplied(offset: str) -> str:
    def within(start: int, size: int) -> str:
        return terms.every([terms.binary(offset, ">=", start), terms.binary(offset, "<", start + size)])

    return terms.either(within(RANK_OFFSET, _WORD), within(WINDOWS_OFFSET, 2 * _MOST_RANKS * _WORD))


def supplied(offset: str, size: int, window: str) -> str:
    """What a load of so many bytes gives. `window` is the address of the device's own."""
    binary = terms.binary
    ranks = binary("DEVICE_IDX", "|", binary("DEVICE_NUM", "<<", 32))
    peer = binary(binary(binary(offset, "-", WINDOWS_OFFSET), "/", _WORD), "%", _MOST_RANKS)
    address = binary(window, "+", binary(binary(peer, "-", "DEVICE_IDX"), "<<", DEVICE_BITS))
    word = terms.choice(binary(offset, "<", WINDOWS_OFFSET), ranks, address)
    return terms.wrapped(binary(word, ">>", binary(binary(offset, "%", _WORD), "*", 8)), 8 * size)


def devices_away(offset: str) -> str:
    return terms.binary(terms.binary(offset, "+", 1 << DEVICE_BITS - 1), ">>", DEVICE_BITS)
