"""A checkout of a vendor's library, which is compiled in place of our headers."""

import functools
import json
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from asmvm.plugin import Architecture, Fault, wording
from asmvm_cpp.compiler import cache, rewriting, tilings, toolchain

DEBUG_PREFIX = "/<library>"
"""In debug information, it stands before the path of each of the library's files."""
_CHIPS = ("2201",)
"""Those whose intrinsics are modelled."""
_CONDITION = re.compile(r"# *(?:el)?if(?:\\\n|.)*")
_DEVKIT = toolchain.HEADERS / "asmvm" / "devkit"
_KERNEL_TILING = _DEVKIT / "toolkit" / "kernel_tiling" / "kernel_tiling.h"
_NO_TENSOR_NAMES = "no names of tensors in reports"
_HEADER_SUFFIXES = (".h", ".hpp", ".inl", ".inc", ".cppm")


class Edit(NamedTuple):
    """A change to the copy of a library that clang reads. It keeps everything on its line."""

    pattern: str
    replacement: str
    loss: str = ""
    """What a run lacks if no file matches. Empty if only speed is lost, or the compiler would say so."""


class Layout(NamedTuple):
    """What every checkout of one library looks like."""

    name: str
    header: str
    """What a kernel includes, below `include`."""
    owned: Sequence[str]
    """The folders of its own files. A kernel among its tests or examples is the user's."""
    searched: Sequence[str]
    """The include path."""
    edits: Sequence[Edit]
    """For what its own compiler knows and clang does not, and for what the checks need to know."""
    prelude: str = "asmvm/library.h"
    """Our header that is read before it."""
    slow: Sequence[str] = ()
    """Further headers that take long to read, and that no macro of a kernel's changes."""
    host_sources: Sequence[str] = ()
    """Patterns for the sources of its host functions."""
    toolkit: Path | None = None
    """Ours, in place of an installed toolkit: headers in `toolkit`, and host functions in `runtime.cpp`."""


_LAYOUTS = (
    Layout(
        "pto-isa",
        "pto/pto-inst.hpp",
        owned=["include"],
        searched=["include"],
        edits=[
            # With `__gm__` defined away, this would specialise nothing.
            Edit(r"struct remove_gm<__gm__ T>", "struct remove_gm<asmvm::InGlobalMemory<T>>"),
            # It declares a built-in again, with another type.
            Edit(r"(?m)^uint32_t get_block_idx\(\);", ""),
            Edit(
                r"(#define PTO_ASSERT\(condition, message\)) \(\(void\)0\)",
                r"\1 ASMVM_DEBUG_ASSERT(condition, message)",
                loss="no `debug-assert` from PTO_ASSERT",
            ),
            # A push with no split is meant to be made by both vector cores, into the same bytes.
            Edit(
                r"(?s)(void pushVec2GMFiFo\((?:(?!\bvoid\b).)*?)(TSTORE_IMPL\(globalData, tile\);)",
                r"\1if constexpr (Split == TileSplitAxis::TILE_NO_SPLIT) "
                r"asmvm::asmvm_mirrored([&] { \2 }); else \2",
                loss="no exemption from `race` for a push that both vector cores make",
            ),
            # A tile's pointer carries the tile's identity, for the names in reports and for `clobbered`.
            Edit(
                r"(void assignData\(TileDType data\)) \{ data_ = data; \}",
                r"\1 { data_ = asmvm::placed<int(Loc)>(data, asmvm_identity); } "
                r"long long asmvm_identity = asmvm_new_tile();",
                loss="no names of tiles in reports, and no `clobbered`",
            ),
            # Left undefined, it would let the optimiser hide a missing TASSIGN.
            Edit(
                r"(?s)(asmvm_new_tile\(\);.*?\bTileDType data_);",
                r"\1 = asmvm::unplaced<int(Loc), TileDType>(asmvm_identity);",
                loss="no check for a missing TASSIGN",
            ),
        ],
    ),
    Layout(
        "asc-devkit",
        "kernel_operator.h",
        owned=["include", "impl"],
        searched=[".", "include", "include/basic_api", "include/adv_api", "include/utils", "impl/basic_api"],
        edits=[
            Edit(
                r"(?m)^(#define ASCENDC_DEBUG_(?:ASSERT|WARNING))\(\.\.\.\)$",
                r"\1(condition, ...) asmvm_debug_assert(static_cast<bool>(condition), #condition)",
                loss="no `debug-assert` from ASCENDC_DEBUG_ASSERT",
            ),
            # A tensor's address carries the name of its variable, for reports.
            Edit(
                r"(?m)^ *TBuffAddr address_;",
                r"\g<0> long long asmvm_name = asmvm_new_name();",
                loss=_NO_TENSOR_NAMES,
            ),
            Edit(
                r"return (this->address_\.bufferAddr \+ offset[^;]*);",
                r"return asmvm::named(*this, \1);",
                loss=_NO_TENSOR_NAMES,
            ),
            Edit(
                r"output\.address_\.bufferAddr = this->address_\.bufferAddr;",
                r"\g<0> asmvm::name_after(output, *this);",
            ),
            # Written out, the loops that fill a TPipe's tables leave most places in them constant.
            Edit(
                r"for \(int32_t i = 0; [^;]*; i\+\+, (?:buf|evt|ptr)\+\+\)",
                r'_Pragma("clang loop unroll(full)") \g<0>',
            ),
        ],
        prelude="asmvm/devkit/compiler.h",
        slow=["tiling/tiling_api.h"],
        host_sources=["impl/adv_api/tiling/*/*.cpp"],
        toolkit=_DEVKIT,
    ),
)


class Library:
    def __init__(self, folder: str, chip: Architecture) -> None:
        self.layout, self.root = _recognised(folder)
        if chip.name not in _CHIPS:
            message = f"running through the vendor's library is not modelled on {chip.name}"
            raise Fault("not-modelled", message, help="leave out `--library`, and asmvm's headers are used")
        self.folders = [os.path.normpath(os.path.join(self.root, each)) for each in self.layout.searched]
        self.folders += [str(self.layout.toolkit / "toolkit")] if self.layout.toolkit else []
        self._owned = tuple(os.path.join(self.root, each, "") for each in self.layout.owned)

    def holds(self, path: str) -> bool:
        return os.path.normpath(path).startswith(self._owned)

    @property
    def flags(self) -> list[str]:
        """They come before the folder of our headers."""
        prefixes = (f"-fdebug-prefix-map={each}={DEBUG_PREFIX}{each}" for each in self._owned)
        # The vendor's compiler is an older clang, which let this pass.
        lenience = "-Wno-missing-template-arg-list-after-template-kw"
        return ["-DASMVM_LIBRARY", lenience, *(f"-I{each}" for each in self.folders), *prefixes]

    @functools.cached_property
    def digest(self) -> str:
        """Changes with any of its files. Reading them all would take longer than a cached run."""
        states = (f"{path} {at.st_size} {at.st_mtime_ns} {at.st_ctime_ns}" for path, at in self._files())
        code = (Path(str(each.__file__)).read_bytes() for each in (rewriting, tilings))
        return cache.key(DEBUG_PREFIX, repr(self.layout), *code, *states)

    def host_sources(self) -> dict[str, str]:
        """By path, the texts that may define a function that its headers declare for the host."""
        paths = [
            path for pattern in self.layout.host_sources for path in sorted(Path(self.root).glob(pattern))
        ]
        paths += [self.layout.toolkit / "runtime.cpp"] if self.layout.toolkit else []
        return {str(path): _text_of(str(path)) for path in paths}

    @property
    def rewritten(self) -> dict[str, str]:
        """What the compiler is to see of the files that it cannot read as they are."""
        return self._survey[0]

    def depends_on(self, macro: str) -> bool:
        return macro in self._survey[1]

    @property
    def losses(self) -> list[str]:
        """What a run lacks because this version's text is not what an edit expects."""
        return self._survey[2]

    @functools.cached_property
    def _survey(self) -> tuple[dict[str, str], list[str], list[str]]:
        text = cache.remembered(cache.key("library", self.digest), self._read)
        rewritten, tested, losses = json.loads(text)
        return rewritten, tested, losses

    def _read(self) -> str:
        rewritten, tested, tiling_headers = {}, set(), []
        matches = dict.fromkeys(self.layout.edits, 0)
        for path, _ in self._files():
            original = _text_of(path)
            if path.endswith("tilingdata.h"):
                tiling_headers.append(original)
            text = rewriting.rewrite(original)
            for edit in self.layout.edits:
                text, count = re.subn(edit.pattern, edit.replacement, text)
                matches[edit] += count
            if text != original:
                rewritten[path] = text
            tested |= set(re.findall(r"\w+", " ".join(_CONDITION.findall(text))))
        if self.layout.toolkit:
            rewritten[str(_KERNEL_TILING)] = tilings.kernel_header(tiling_headers)
        losses = dict.fromkeys(edit.loss for edit, count in matches.items() if edit.loss and not count)
        return json.dumps([rewritten, sorted(tested), list(losses)])

    def _files(self) -> Iterator[tuple[str, os.stat_result]]:
        for top, folders, names in (each for owned in self._owned for each in os.walk(owned)):
            folders.sort()
            for path in (os.path.join(top, name) for name in sorted(names)):
                if path.endswith(_HEADER_SUFFIXES) and os.path.isfile(path):
                    yield path, os.stat(path)


def _text_of(path: str) -> str:
    try:
        return Path(path).read_text("utf-8", "replace")
    except OSError as error:
        raise Fault("input", f"cannot read `{path}`: {error.strerror}") from None


def is_librarys(path: str) -> bool:
    """Whether a path in debug information is that of one of a library's files."""
    return path.startswith(DEBUG_PREFIX)


def _recognised(folder: str) -> tuple[Layout, str]:
    """The library and the top of its checkout, which may be named by its `include` folder."""
    if not os.path.isdir(folder):
        raise Fault("input", f"there is no folder `{folder}` to take the library from", help="check the path")
    given = os.path.realpath(folder)
    if "=" in given:
        raise Fault("input", f"the compiler cannot use `{given}`", help="take the `=` out of the path")
    for root in (given, *[os.path.dirname(given)] * (os.path.basename(given) == "include")):
        for layout in _LAYOUTS:
            if os.path.isfile(os.path.join(root, "include", layout.header)):
                return layout, root
    names = wording.listing((each.name for each in _LAYOUTS), "or")
    headers = wording.listing((f"`include/{each.header}`" for each in _LAYOUTS), "or")
    hint = f"give the folder that has {headers}; your own headers go with `-I`"
    raise Fault("input", f"`{folder}` is no checkout of {names}", help=hint)
