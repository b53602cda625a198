"""Generates C++ functions of scalar code whose behaviour is defined for every input."""

import random

INPUTS, OUTPUTS = 8, 16
INTEGERS = ["i8", "u8", "i16", "u16", "i32", "u32", "i64", "u64"]
EDGES = [
    0,
    1,
    2,
    3,
    7,
    8,
    31,
    100,
    127,
    128,
    255,
    256,
    32767,
    65535,
    2**31 - 1,
    2**31,
    2**32 - 1,
    2**63 - 1,
    2**63,
]
EDGES += [2**64 - each for each in (1, 2, 7, 128, 2**31)]

PRELUDE = """
typedef signed char i8; typedef unsigned char u8; typedef short i16; typedef unsigned short u16;
typedef int i32; typedef unsigned u32; typedef long long i64; typedef unsigned long long u64;
template <class T> static T quotient(T a, T b) { return b == 0 || b == T(-1) ? a : a / b; }
template <class T> static T modulo(T a, T b) { return b == 0 || b == T(-1) ? b : a % b; }
template <class T> static T least(T a, T b) { return a < b ? a : b; }
template <class T> static T most(T a, T b) { return a > b ? a : b; }
template <class T> static T left(T a, T b) { return u64(a) << (b & (8 * sizeof(T) - 1)); }
template <class T> static T right(T a, T b) { return a >> (b & (8 * sizeof(T) - 1)); }
template <class T> static T rotated(T a, T b) {
    return sizeof(T) == 8 ? __builtin_rotateleft64(a, b) : __builtin_rotateright32(a, b);
}
template <class T> static T sum(T a, T b) { T r; return __builtin_add_overflow(a, b, &r) ? T(~r) : r; }
template <class T> static T difference(T a, T b) { T r; return __builtin_sub_overflow(a, b, &r) ? 0 : r; }
template <class T> static T product(T a, T b) { T r; return __builtin_mul_overflow(a, b, &r) ? b : r; }
static i64 capped(i64 a, i64 b) { return __builtin_elementwise_add_sat(a, b); }
static i32 floored(i32 a, i32 b) { return __builtin_elementwise_sub_sat(a, b); }
static i64 whole(float a) { return a > -9e18f && a < 9e18f ? i64(a) : 5; }
static u64 natural(float a) { return a >= 0 && a < 1.8e19f ? u64(a) : 6; }
static u32 bits(float a) { return a == a ? __builtin_bit_cast(u32, a) : 7; }
"""
FUNCTIONS = ["quotient", "modulo", "least", "most", "left", "right", "rotated"]
FUNCTIONS += ["sum", "difference", "product"]
UNARY = [
    "__builtin_popcountll({})", "__builtin_popcount({})", "__builtin_clzll({} | 1)", "__builtin_clz({} | 1)",
    "__builtin_ctz({} | 1 << 30)", "__builtin_bswap32({})", "__builtin_bswap64({})",
    "__builtin_bitreverse8({})", "~{}", "!{}", "-u64({})",
]  # fmt: skip
RELATIONS = ["<", "<=", ">", ">=", "==", "!="]


class Function:
    """Its random choices come from the seed alone."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.types = {f"v{k}": self.pick(INTEGERS) for k in range(6)}
        self.counters, self.labels = [], 0

    def pick(self, choices):
        return self.random.choice(choices)

    def integer(self, depth=2):
        if depth == 0 or self.random.random() < 0.15:
            return self.pick([*self.types, *self.counters * 2, f"{self.pick(EDGES)}ull", "3"])
        a, b, t = self.integer(depth - 1), self.integer(depth - 1), self.pick(INTEGERS)
        forms = [
            lambda: f"{t}(u64({a}) {self.pick('+-*&|^+-')} u64({b}))",
            lambda: f"{t}(u64({a}) {self.pick('+-*')} u64({b}))",
            lambda: f"{self.pick(FUNCTIONS)}<{t}>({a}, {b})",
            lambda: f"{self.pick(FUNCTIONS)}<{t}>({a}, {b})",
            lambda: f"{t}({self.pick(UNARY).format(a)})",
            lambda: f"({self.condition(depth - 1)} ? {t}({a}) : {t}({b}))",
            lambda: f"{self.pick(['whole', 'natural', 'bits'])}({self.real(depth - 1)})",
            lambda: f"cells[{a} & 3]",
            lambda: f"{self.pick(['capped', 'floored'])}({a}, {b})",
        ]
        return self.pick(forms)()

    def real(self, depth=2):
        if depth == 0:
            return self.pick(
                ["f", "g", f"float({self.integer(0)})", self.pick(["0.1f", "-2.5f", "0.0f", "1e30f"])]
            )
        a, b = self.real(depth - 1), self.real(depth - 1)
        forms = [f"({a} {self.pick('+-*/')} {b})"] * 3 + [
            f"(-({a}))",
            f"__builtin_fabsf({a})",
            f"__builtin_elementwise_sqrt({a})",
        ]
        return self.pick([*forms, f"float({a} * 0.3 + double({b}))", f"least({a}, {b})"])

    def condition(self, depth=1):
        t, relation = self.pick(INTEGERS), self.pick(RELATIONS)
        forms = [
            lambda: f"({t}({self.integer(depth)}) {relation} {t}({self.integer(depth)}))",
            lambda: f"({self.integer(depth)} & {self.pick([1, 2, 3])})",
            lambda: f"({self.real(depth)} {relation} {self.real(0)})",
            lambda: f"({self.condition(0)} {self.pick(['&&', '||'])} !{self.condition(0)})",
        ]
        return self.pick(forms[: 4 if depth else 3])()

    def block(self, depth):
        return "{\n" + "\n".join(self.statement(depth) for _ in range(self.random.randint(1, 3))) + "\n}"

    def statement(self, depth):
        a, b = self.random.sample(list(self.types), 2)
        simple = [
            lambda: f"{a} = {self.integer()};",
            lambda: f"{a} = u64({a}) * 3 + {self.integer(1)};",
            lambda: f"{self.pick('fg')} = {self.real()};",
            lambda: f"cells[{a} & 3] = {self.integer(1)};",
            lambda: f"{{ auto t = {a}; {a} = {b}; {b} = t; }}",
            lambda: f"out[{self.random.randrange(8, OUTPUTS)}] = {self.integer(1)};",
            lambda: f"if {self.condition()} {{ out[8] = {self.integer(1)}; {self.leap()}; }}",
        ]
        compound = [self.loop] * 4 + [self.branch] * 2 + [self.switch, self.tangle]
        return self.pick(compound)(depth - 1) if depth and self.random.random() < 0.6 else self.pick(simple)()

    def leap(self):
        return self.pick(["break", "continue"] * 3 + ["goto done", "return"]) if self.counters else "v0 ^= 1"

    def branch(self, depth):
        return f"if {self.condition()} {self.block(depth)}" + self.pick(["", f" else {self.block(depth)}"])

    def switch(self, depth):
        labels = self.random.sample(["default", *(f"case {k}" for k in range(5))], 3)
        cases = "\n".join(f"{label}: {self.block(depth)} {self.pick(['', 'break;'])}" for label in labels)
        return f"switch ({self.integer(1)} & 7) {{\n{cases}\n}}"

    def tangle(self, depth):
        """A cycle with two ways in."""
        self.labels += 1
        a, b = f"a{self.labels}", f"b{self.labels}"
        return (
            f"{{ int fuel = 3; if {self.condition()} goto {b};\n"
            f"{a}: {self.block(0)}\n{b}: {self.block(depth)}\n"
            f"if (--fuel > 0 && {self.condition()}) goto {a}; }}"
        )

    def loop(self, depth):
        t, i = self.pick(INTEGERS), f"k{len(self.counters)}"
        low = self.pick([f"int({self.integer(0)} & 3)", "0", "1"])
        high = self.pick([f"int({self.integer(0)} & 7)"] * 2 + ["2", "3", "6"])
        stride = self.pick([f"int({self.integer(0)} & 3)", "0", "1"])
        # Around where the sign changes, or where an unsigned counter wraps.
        base = self.pick([0, 0, -4 if t[0] == "i" else 2 ** (int(t[1:]) - 1) - 4])
        low, high = (f"{t}({base}{'ull' * (base > 0)} + {each})" for each in (low, high))
        headings = [
            f"{t} {i} = {low}; {i} < {high}; ++{i}",
            f"{t} {i} = {low}; {i} {self.pick(['<', '<='])} {high}; {i} += 1 + {stride}",
            f"{t} {i} = {high} + 4; {i} {self.pick(['>', '>='])} {low} + 3; {i} -= {self.pick([1, 2, 3])}",
            f"{t} {i} = {t}({base}ull); {i} != {t}({base}ull) + 4; {i} += {self.pick([1, 2])}",
            f"{t} {i} = {high} & 7; {i}-- > 0;",
            f"u{t[1:]} {i} = -3; {i} != {self.pick(['2', 'n'])}; ++{i}",
        ]
        heading = self.pick(headings)
        self.counters.append(i)
        body = f"{{ out[9] = u64(out[9]) * 5 + {i}; {self.block(depth)} }}"
        self.counters.pop()
        return f"{{ int n = v1 & 3; for ({heading}) {body} }}"

    def body(self):
        lines = [f"{t} {name} = in[{k}];" for k, (name, t) in enumerate(self.types.items())]
        lines += [f"{self.pick(INTEGERS)} cells[4]; for (int k = 0; k < 4; ++k) cells[k] = in[k + 2];"]
        lines += ["float f = i16(in[6]) / 8.0f, g = in[7];", self.block(3), self.block(2), "done:"]
        results = [*self.types, "bits(f)", "bits(g)"]
        return "\n".join(lines + [f"out[{k}] = {each};" for k, each in enumerate(results)])


def program(seeds):
    """`run(out, in, rows)` runs each function on each row of inputs, and gives each its own outputs."""
    functions = [f"static void f{s}(i64* out, const i64* in) {{\n{Function(s).body()}\n}}\n" for s in seeds]
    calls = [
        f"f{s}(out + (row * {len(seeds)} + {k}) * {OUTPUTS}, in + row * {INPUTS});"
        for k, s in enumerate(seeds)
    ]
    loop = "for (int row = 0; row < rows; ++row) {\n" + "\n".join(calls) + "\n}"
    kernel = f'extern "C" __global__ void run(i64* out, const i64* in, int rows) {{\n{loop}\n}}\n'
    return PRELUDE + "".join(functions) + kernel


def inputs(seed, rows):
    chance = random.Random(seed)
    kinds = [lambda: chance.choice(EDGES), lambda: chance.getrandbits(64), lambda: chance.randrange(8)]
    return [chance.choice(kinds)() for _ in range(rows * INPUTS)]
