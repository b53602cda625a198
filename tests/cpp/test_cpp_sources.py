"""The parts of the compiler that need no clang: rewriting, choosing an entry, and the cache."""

import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from asmvm.plugin import Fault
from asmvm_cpp.compiler import cache, entries
from asmvm_cpp.compiler.rewriting import rewrite


def squeezed(text):
    return "".join(text.split())


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("k<<<1, nullptr, s>>>(a);", "ASMVM_LAUNCH(1, nullptr, s), k(a);"),
        (
            "else\n k<T, (A > B), 1 << 3>\n <<<n >> 1,\n 0>>>(a);",
            "else ASMVM_LAUNCH(n >> 1, 0), k<T, (A > B), 1 << 3>(a);",
        ),
        ("if (x) a::b<c<int>>::k<<<f<2>(), 0>>>();", "if (x) ASMVM_LAUNCH(f<2>(), 0), a::b<c<int>>::k();"),
        (
            "if (x) ::k<<<1>>>(); else ::k<<<2>>>();",
            "if (x) ASMVM_LAUNCH(1), ::k(); else ASMVM_LAUNCH(2), ::k();",
        ),
        ("#define GO(n) k_##n \\\n <<<n, \\\n 0>>>(a)", "#define GO(n) ASMVM_LAUNCH(n, 0), k_##n \\ \\ (a)"),
        ("NAME(x)<<<1 /* one */>>>(a);", "ASMVM_LAUNCH(1), NAME(x)(a);"),
        ("if (x) NAME(a, b)<T><<<1>>>(a);", "if (x) ASMVM_LAUNCH(1), NAME(a, b)<T>(a);"),
        ("k\n#ifndef X\n<<<1>>>\n#endif\n(a);", "ASMVM_LAUNCH(1), k #ifndef X #endif (a);"),
        ("int n = 1'000; k<<<n>>>(a);", "int n = 1'000; ASMVM_LAUNCH(n), k(a);"),
        ('asm volatile("MOV %0, SYS_CNT\\n" : "+l"(now));', "now = get_sys_cnt() ;"),
        ('asm volatile("MOV %0, PC\\n" : "+l"(pc)); asm("nop");', "pc = 0 ; (void)0 ;"),
        ("__global__ [aicore] void k();", "__global__ void k();"),
        ("#define CORE [host, aicore]\n", "#define CORE"),
    ],
)
def test_the_vendors_syntax_is_rewritten_on_the_same_lines(text, expected):
    assert squeezed(rewrite(text)) == squeezed(expected)
    assert rewrite(text).count("\n") == text.count("\n")


@pytest.mark.parametrize(
    "text",
    [
        'puts("k<<<1>>>(a)"); // k<<<1>>>(a) [aicore] x',
        'auto s = R"x(" k<<<1>>>(a) )x";',
        "friend S& operator<<<A<B<int>>>(S&, int);",
        "total += counts[aicore] * 2;",
        'asm("nop; nop"); // asm("nop");',
    ],
)
def test_plain_cpp_is_left_alone(text):
    assert rewrite(text) == text


FUNCTIONS = [
    entries.Function("_Za", "k<float, 1>", True, False),
    entries.Function("_Zb", "k<float, 16>", True, False),
    entries.Function("_Zc", "k<_Float16, 16U>", True, False),
    entries.Function("_Zd", "ops::kernel", True, False),
    entries.Function("_Ze", "launch<unsigned char>", False, True),
]


@pytest.mark.parametrize(
    ("wanted", "symbol"),
    [
        ("k<float,1", "_Za"),
        ("k<half, 16>", "_Zc"),
        ("kernel", "_Zd"),
        ("launch<uint8_t", "_Ze"),
        ("_Zb", "_Zb"),
    ],
)
def test_an_entry_is_named_as_in_the_source(wanted, symbol):
    assert entries.choose(FUNCTIONS, wanted).symbol == symbol


@pytest.mark.parametrize(
    ("wanted", "message", "listed"),
    [
        (None, "4 kernels", "k<half, 16U>"),
        ("k<float", "fits 2", "k<float, 16>"),
        ("kernal", "no function", "ops::"),
    ],
)
def test_an_unclear_entry_lists_the_choices(wanted, message, listed):
    with pytest.raises(Fault, match=message) as caught:
        entries.choose(FUNCTIONS, wanted)
    assert listed in caught.value.help


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("ASMVM_CACHE_DIR", str(tmp_path))
    return tmp_path / "cpp"


def test_the_cache_drops_what_was_used_longest_ago(folder, monkeypatch):
    text = "x" * 100
    for age, key in enumerate("abc"):
        cache.store(key, text)
        os.utime(cache.find(key), (age, age))
    (folder / "notes.txt").write_text(text)
    monkeypatch.setattr(cache, "MAX_BYTES", 3 * cache.find("a").stat().st_size)
    cache.store("d", text)
    assert [cache.load(key) for key in "abcd"] == [text, None, text, text]
    assert (folder / "notes.txt").exists()


def test_a_damaged_entry_is_made_again(folder):
    cache.store("a", "first" * 100)
    cache.find("a").write_bytes(cache.find("a").read_bytes()[:-2])
    assert cache.remembered("a", lambda: "second") == cache.load("a") == "second"


def test_a_cache_that_cannot_be_written_is_done_without(folder):
    folder.write_text("in the way")
    assert cache.remembered("a", lambda: "made") == "made"


def test_parallel_writers_leave_a_whole_entry(folder):
    texts = [os.urandom(50_000).hex() for _ in range(4)]

    def write_and_read(text):
        cache.store("a", text)
        return cache.load("a")

    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(write_and_read, texts * 5)) <= set(texts)
    assert len(list(folder.iterdir())) == 1
