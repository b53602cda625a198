"""The phrases of assembly that messages and helps use, and what C++ says for each."""

import re
from collections.abc import Callable

_LAYOUTS = {
    "row": "`BLayout::RowMajor`",
    "col": "`BLayout::ColMajor`",
    "nz": "`BLayout::ColMajor, SLayout::RowMajor`",
    "zn": "`BLayout::RowMajor, SLayout::ColMajor`",
    "zz": "`BLayout::RowMajor, SLayout::RowMajor`",
    "nn": "`BLayout::ColMajor, SLayout::ColMajor`",
}
_TYPES = {"f16": "half", "f32": "float", "bf16": "bfloat16_t"}
_ENUMERATIONS = {"pad": "PadValue::", "compact": "CompactMode::"}
_NAME = r"([^`]+)"


def _options(found: re.Match[str]) -> str:
    """A tile's options are its template arguments."""
    option, values = found[1], found[2] or found[3]

    def spelt(word: re.Match[str]) -> str:
        value = word[0]
        if option == "layout":
            return _LAYOUTS.get(value, value)
        return f"`{_ENUMERATIONS[option]}{value.replace('none', 'null').title().replace('_', '')}`"

    return re.sub(r"\b(?!or\b)\w+", spelt, values)


def type_name(dtype: str) -> str:
    return _TYPES.get(dtype) or re.sub(r"(u?)i?(\d+)", r"\1int\2_t", dtype)


def _tile(found: re.Match[str]) -> str:
    name, dtype, shape, parent = found.groups()
    start = f"Tile<TileType::Vec, {type_name(dtype)}, {shape}"
    if parent:
        return f"`{start}, BLayout::ColMajor> {name}; TRESHAPE({name}, {parent});`"
    return f"`{start}> {name}`"


_PHRASES: dict[str, str | Callable[[re.Match[str]], str]] = {
    # Declarations
    r"`\.tile (\S+) ub (\w+)\[([^]]*)\](?: @ (\S+), layout=col)?`": _tile,
    r"`(layout|pad|compact)=(?:(\w+)`|` (\w+(?:(?:,| or) \w+)*))": _options,
    rf"declare `{_NAME}` with `@ {_NAME}`": r"write `TASSIGN(\1, (uint64_t)\2.data())`",
    r", or declare it with `@ ADDRESS`": "",
    r"`valid=`, `SetValidShape` or a window": "its template arguments or `SetValidShape`",
    r"`valid=`, `TSETVALID` or a window": "its template arguments or `SetValidShape`",
    r"`dynamic` and `SetValidShape` make it": "`DYNAMIC` makes it",
    r"`strides=\[1, n\]`": "`Layout::DN`",
    r"`\.queue` gives": "the `TPipe` gives",
    r"`split=none`": "`TileSplitAxis::TILE_NO_SPLIT`",
    r"declare its buffer with `, signal`": "read it through a `volatile` pointer, or with `ld_dev`",
    r"put this line between `\.allow uninit` and `\.endallow`, or pass": "pass",
    # Cores
    r"`\.core cube`": "`#ifdef __DAV_CUBE__`",
    r"`\.core vector`": "`#ifdef __DAV_VEC__`",
    r"`IF SUBBLOCK_IDX == 0`": "`if (get_subblockid() == 0)`",
    r"`SUBBLOCK_IDX`": "`get_subblockid()`",
    r"`BLOCK_IDX`": "`get_block_idx()`",
    r"`set_cross_flag PIPE, (\d+), mode=4`": r"`set_intra_block(PIPE, \1)`",
    r"`set_cross_flag PIPE, (\d+)`": r"`ffts_cross_core_sync` with id \1",
    # Instructions
    r"`atomic=add`": "`AtomicType::AtomicAdd`",
    r"`phase=final`": "`AccPhase::Final` or `STPhase::Final`",
    r"`phase=partial`": "`Partial`",
    r"`TFILLPAD (\S+), (\S+)`": r"`TFILLPAD(\1, \2)`",
    r"`p\[i\]` and `p\[i\] = x`": "scalar loads and stores",
    r"(?<![`\w])LD on S\b": "a scalar load on S",
    r"(?<![`\w])ST on S\b": "a scalar store on S",
}


_ASCEND_C_PHRASES = {
    r"`\.core cube`": "`if ASCEND_IS_AIC`",
    r"`\.core vector`": "`if ASCEND_IS_AIV`",
    r"`IF SUBBLOCK_IDX == 0`": "`if (GetSubBlockIdx() == 0)`",
    r"`SUBBLOCK_IDX`": "`GetSubBlockIdx()`",
    r"`BLOCK_IDX`": "`GetBlockIdx()`",
    r"`set_cross_flag PIPE, (\d+)(?:, mode=\d)?`": r"`CrossCoreSetFlag` with id \1",
    r"store with `atomic=add`": "store after `SetAtomicAdd`",
    r"clear the tile with (`\w+`), or shrink the valid region": r"clear the tensor with \1, or cover less",
    r"(for a last, partial tile,) shrink its valid region first .*": r"\1 cover less",
}


def in_ascend_c(text: str) -> str:
    for pattern, replacement in _ASCEND_C_PHRASES.items():
        text = re.sub(pattern, replacement, text)
    return in_cpp(text)


def in_cpp(text: str) -> str:
    for pattern, replacement in _PHRASES.items():
        text = re.sub(pattern, replacement, text)
    return text
