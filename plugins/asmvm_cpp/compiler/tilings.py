"""asc-devkit's `kernel_tiling.h`, which no checkout holds: a plain struct for each tiling of the host's."""

import re
from collections.abc import Iterable

from asmvm_cpp.compiler import rewriting

_DEFINITION = re.compile(r"\bBEGIN_TILING_DATA_DEF\(\s*(\w+)\s*\)(.*?)\bEND_TILING_DATA_DEF\b", re.DOTALL)
_FIELD = re.compile(r"\bTILING_DATA_FIELD_DEF(?:_ARR|_STRUCT)?\(([^,()]+),(?:([^,()]+),)?\s*(\w+)\s*\)")


def kernel_header(host_headers: Iterable[str]) -> str:
    """From the texts of the `*tilingdata.h` files."""
    lines = ["#pragma once", "#include <cstdint>"]
    for name, body in _DEFINITION.findall(rewriting.without_comments("\n".join(host_headers))):
        fields = (
            f"{kind.strip()} {field}{f'[{length.strip()}]' if length else ''} = {{}};"
            for kind, length, field in _FIELD.findall(body)
        )
        lines += [
            f"namespace AscendC::tiling {{ struct {name} {{ {' '.join(fields)} }}; }}",
            f"using AscendC::tiling::{name};",
        ]
    return "\n".join([*lines, ""])
