"""Compiling: includes and macros, clang's errors, each kind of core, the cache and the limits."""

import subprocess
import sys

import numpy as np
import pytest

import asmvm
from asmvm.plugin import Source, built_in
from asmvm_cpp.compiler import builds, cache, toolchain
from asmvm_cpp.compiler.sources import Sources
from asmvm_cpp.lowering.memory.spaces import with_memories

PTO = "#include <pto/pto-inst.hpp>\nusing namespace pto;\n"


def kernel(body, head=""):
    return f"{head}__global__ [aicore] void k(__gm__ int* out) {{\n{body}\n}}\n"


@pytest.fixture
def write(tmp_path):
    def write(text, name="k.cpp"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(text)
        return path

    return write


def first_output(path, **options):
    return asmvm.load(path, **options).run({"out": np.zeros(1, np.int32)}).outputs["out"][0]


def errors(path, **options):
    with pytest.raises(asmvm.KernelError) as caught:
        asmvm.load(path, **options)
    return caught.value.diagnostics


@pytest.mark.parametrize("included", ['"value.h"', "HEADER"])
def test_a_change_to_a_header_or_a_macro_is_seen(write, tmp_path, included):
    path = write(kernel("*out = value() + MORE;", f'#define HEADER "value.h"\n#include {included}\n'))
    for value, more in ((1, 10), (2, 10), (2, 20)):
        write(f"[aicore] inline int value() {{ return {value}; }}", "lib/value.h")
        assert first_output(path, include=[tmp_path / "lib"], defines={"MORE": more}) == value + more


def test_a_header_that_a_macro_names_may_ask_for_the_kind_of_core(write):
    write("#ifdef __DAV_CUBE__\n#define MINE 0\n#else\n#define MINE 1\n#endif", "kind.h")
    head = '#include <pto/common/constants.hpp>\n#define HEADER "kind.h"\n#include HEADER\n'
    assert (
        first_output(
            write(
                kernel('if (MINE) { asm volatile("" ::: "memory"); *out = 7; pipe_barrier(PIPE_V); }', head)
            )
        )
        == 7
    )


def test_a_new_header_that_hides_another_is_seen(write, tmp_path):
    path = write(kernel("*out = VALUE;", '#include "value.h"\n'))
    for value, name in enumerate(["lib/value.h", "value.h"], 1):
        write(f"#define VALUE {value}", name)
        assert first_output(path, include=[tmp_path / "lib"]) == value


def test_a_macro_before_a_standard_header_reaches_it(write):
    head = "#define NDEBUG\n#include <cassert>\n"
    assert first_output(write(kernel("int n = 3; assert(++n); *out = n;", head))) == 3


def test_an_unchanged_file_needs_no_compiler(write, monkeypatch):
    path = write(kernel("*out = 7;"))
    asmvm.load(path)
    monkeypatch.setattr(toolchain, "clang", None)
    assert first_output(path) == 7


def test_a_damaged_precompiled_header_is_done_without(write, tmp_path, monkeypatch):
    monkeypatch.setenv("ASMVM_CACHE_DIR", str(tmp_path))
    asmvm.load(write(kernel("*out = 1;")))
    for path in cache.folder().iterdir():
        path.write_bytes(path.read_bytes()[:2000])
    assert first_output(write(kernel("*out = 2;"))) == 2


def test_a_host_wrapper_gives_the_number_of_blocks(write):
    text = (
        kernel("out[16 * get_block_idx()] = 5;", PTO)
        + "void go(int* out) { k<<<3, nullptr, nullptr>>>(out); }"
    )
    result = asmvm.load(write(text), entry="go").run({"out": np.zeros(64, np.int32)})
    assert result.outputs["out"][::16].tolist() == [5, 5, 5, 0]


def test_errors_say_whose_name_is_missing(write):
    lines = {
        "int a = cuont;": ("name", "`cuont`"),
        "int b = TILE;": ("name", "-D TILE="),
        "TFROBNICATE(out);": ("not-modelled", "not in asmvm's headers"),
        "UnalignReg u;": ("not-modelled", "`UnalignReg`"),
        "pto::Gadget g;": ("not-modelled", "`pto::Gadget`"),
        "TLOAD(out);": ("operand", "`TLOAD`"),
        'static_assert(sizeof(half) == 4, "too narrow");': ("assert", "too narrow"),
        "int c = 1 2;": ("syntax", "expected `;`"),
    }
    found = errors(write(kernel("\n".join(lines), PTO)))
    assert [(each.line, each.code) for each in found] == [(n, v[0]) for n, v in enumerate(lines.values(), 4)]
    for each, (_, words) in zip(found, lines.values(), strict=True):
        assert words in f"{each.message} {each.help}"


def test_an_error_within_our_headers_is_at_the_users_line(write):
    [found] = errors(write(kernel("Tile<TileType::Vec, float, 8, 3> narrow;", PTO)))
    assert (found.code, found.file.endswith("k.cpp"), found.line) == ("operand", True, 4)
    assert "32 bytes" in found.message


@pytest.mark.parametrize(("header", "code"), [("pto/gadget.hpp", "not-modelled"), ("mine.h", "name")])
def test_a_missing_header(write, header, code):
    assert [(each.code, each.line) for each in errors(write(f"\n#include <{header}>\n"))] == [(code, 2)]


def guarded(cube, vector):
    return f"#ifdef __DAV_CUBE__\n{cube}\n#endif\n#ifdef __DAV_VEC__\n{vector}\n#endif"


@pytest.mark.parametrize(
    ("body", "defines", "kinds"),
    [
        ("*out = 1; // __DAV_VEC__", {}, [None]),
        (guarded("out[0] = 1;", "out[16] = 1;"), {}, ["cube", "vector"]),
        (guarded("out[0] = 1;", "out[16] = 1;"), {"__DAV_CUBE__": 1}, ["cube"]),
        (guarded("", "") + "\n*out = 1;", {}, [None]),
        (guarded("", "*out = 1;"), {}, ["vector"]),
        (guarded("", 'out[asmvm_core_value("SUBBLOCK_IDX")] = 1;'), {}, ["cube", "vector"]),
        (
            "static const int t[] = {1, 2,\n" + guarded("3", "4") + "\n};\n*out = t[*out];",
            {},
            ["cube", "vector"],
        ),
    ],
)
def test_which_kinds_of_core_run_a_kernel(body, defines, kinds):
    sources = Sources(Source("k.cpp", kernel(body)), [])
    assert list(builds.build(sources, None, built_in("2201"), defines, with_memories).ir) == kinds


def test_an_error_in_one_build_names_it(write):
    [found] = errors(write(kernel(guarded("", "int n = 1;") + "\n*out = n;")))
    assert "cube cores fails" in found.help and "-D __DAV_VEC__=1" in found.help


@pytest.mark.skipif(sys.platform != "linux", reason="the limits are set with prlimit")
@pytest.mark.parametrize(
    ("limit", "most", "words"), [("SECONDS", 1, "1 second"), ("MEMORY_BYTES", 512 << 20, "512 MiB")]
)
def test_a_macro_that_expands_without_end_is_refused(write, monkeypatch, limit, most, words):
    monkeypatch.setattr(toolchain, limit, most)
    doubled = "".join(f"#define A{n + 1} A{n} A{n}\n" for n in range(40))
    use = "#define SAME(x) x\nSAME(A40)" if limit == "MEMORY_BYTES" else "A40"
    [found] = errors(write(f"#define A0 {';' if limit == 'MEMORY_BYTES' else ''}\n{doubled}{use}"))
    assert (found.code, words in found.message) == ("limit", True)


def test_without_the_compiler_one_line_says_what_to_install(write):
    script = "import sys; sys.modules['ziglang'] = None; from asmvm.cli import main; main()"
    done = subprocess.run([sys.executable, "-c", script, "run", write("")], capture_output=True, text=True)
    assert done.returncode == 2
    assert 'pip install "asmvm[cpp]"' in done.stderr.splitlines()[0]


def test_assembly_loads_nothing_of_the_compiler():
    script = "import asmvm, sys; asmvm.assemble('HALT'); "
    script += "print([name for name in sys.modules if 'cpp' in name or 'zig' in name])"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout.strip() == "['asmvm_cpp']", done


def test_standard_headers_that_the_vendors_bring_need_no_include(write):
    assert first_output(write(kernel("*out = std::numeric_limits<short>::max() + CHAR_BIT;"))) == 32775


def test_an_array_of_objects_is_constructed_without_a_loop():
    text = kernel("struct S { S() : n(3) {} int n; } all[4];\n*out = all[1].n + all[2].n;")
    sources = Sources(Source("k.cpp", text), [])
    [ir] = builds.build(sources, None, built_in("2201"), {}, with_memories).ir.values()
    assert "store i32 6" in ir and "br i1" not in ir


def test_a_macro_may_have_a_name_that_our_headers_use_even_with_no_cache(write, monkeypatch):
    monkeypatch.setenv("ASMVM_CACHE_DIR", str(write("", "in_the_way")))
    assert first_output(write(kernel("*out = sizeof(T);", PTO)), defines={"T": "half"}) == 2


@pytest.mark.parametrize(
    ("defines", "words"),
    [
        ({"A": "1 /* open"}, "cannot define the macro 'A'"),
        ({"A": "1 \\ "}, "cannot define the macro 'A'"),
        ({"defined": 1}, "cannot define the macro 'defined'"),
        ({"__NPU_ARCH__": 3510}, "contradicts the chip, which is 2201"),
        ({"ROWS": 8}, "`ROWS` is replaced here, because of `-D ROWS=8`"),
    ],
)
def test_a_bad_macro_is_named(write, defines, words):
    with pytest.raises(asmvm.KernelError, match=words):
        asmvm.load(write(kernel("constexpr int ROWS = 4; *out = ROWS;")), defines=defines)


def test_an_invisible_character_is_named(write):
    with pytest.raises(asmvm.KernelError, match=r"U\+001B stands here"):
        asmvm.load(write("\x1b[32m" + kernel("*out = 1;")))


def test_a_macro_that_no_file_names_is_listed(write):
    defines = {"ROWS": "INNER", "INNER": 8, "ROW": 2, "NDEBUG": 1, "__NPU_ARCH__": 2201}
    result = asmvm.load(write(kernel("*out = ROWS;")), defines=defines).run(seed=0)
    assert "no use for `ROW` from `-D`, which no file names" in result.assumptions


UNDEFINED = """
inline int f(int n) { if (n > 5) return 1; }
__global__ void no_return(int* out, int n) { *out = f(n); }
__global__ void unset(int* out, int n) { int k; if (n > 5) k = 1; *out = k; }
__global__ void stale(int* out, int n) { for (int i = 6; i >= n; --i) { int k; if (i > 5) k = 1; *out = k; } }
__global__ void outside(int* out, int n) { int a[2] = {1, 1}, j = 2; *out = n > 5 ? *(&a[j] - 1) : a[j]; }
inline void set(int& k) { k = 1; }
__global__ void indirect(int* out, int n) { int k, m, *p = &m; set(k); *p = k; *out = m; }
"""


@pytest.mark.parametrize(
    ("entry", "line", "words"),
    [("no_return", 2, "`return`"), ("unset", 4, "`k`"), ("stale", 5, "`k`"), ("outside", 6, "outside `a`")],
)
def test_undefined_behaviour_is_not_optimised_away(write, entry, line, words):
    loaded = asmvm.load(write(UNDEFINED), entry=entry)
    assert loaded.run({"out": np.zeros(1, np.int32), "n": 6}).outputs["out"][0] == 1
    with pytest.raises(asmvm.KernelError) as caught:
        loaded.run({"out": np.zeros(1, np.int32), "n": 5})
    [found] = caught.value.diagnostics
    assert (found.code, found.line, words in found.message) == ("assert", line, True)


def test_a_variable_may_be_given_its_value_through_its_address(write):
    assert first_output(write(UNDEFINED), entry="indirect") == 1
