"""Each instruction's flow of undefined data against its own kernel, and what the errors say.

The cases come from the registry, so a new instruction is held to the same rule.
"""

import itertools

import numpy as np
import pytest

import asmvm
from asmvm import registry
from asmvm.checks.definedness.memory import outputs_of
from asmvm.model.instructions import Kind
from asmvm.model.register_work import Compute
from asmvm.model.symbols import MaskRegister
from asmvm.model.work import Work
from asmvm.program.binding import bind, changes_of
from asmvm.program.sites import Issue

INSTALLED = registry.installed()
DATA = {Kind.TILE, Kind.TENSOR, Kind.STORAGE, Kind.VECTOR, Kind.MASK}
TYPES = [("f32", "f32"), ("i16", "i16"), ("u16", "u32"), ("u32", "u16"), ("f16", "f32"), ("f32", "f16")]
"""Of the destination, and of the other operands."""
OWN_TYPES = {
    "VCAST_TO_I4": ("u8", "f16"),
    "VCAST_FROM_I4": ("f16", "u8"),
    "VMULCONV": ("i8", "f16"),
    "VADDDEQRELU": ("f16", "i32"),
    "VDEQ": ("i8", "i16"),
    "RHISTOGRAM": ("u16", "u8"),
    "MMAD_MX": ("f32", "f8e4m3"),
    "MMAD_SPARSE": ("i32", "i8"),
    "LOAD2D_SPARSE": ("i8", "i8"),
    "LOAD2D_MX": ("u8", "u8"),
    **dict.fromkeys(["TLOAD_MX", "TMOV_MX"], ("f8e8m0", "f8e8m0")),
    **dict.fromkeys(["VMULL", "RMULL", "RADDC", "RSUBC"], ("u32", "u32")),
}
"""For an instruction that takes none of `TYPES`."""
NARROW = {"TROWEXPAND": "[:, 0:8]", "VBRCB": "[0:1, :]"}
"""The part of the last source that a broadcast spreads."""
SPACES = {prefix: {"a": "l0a", "b": "l0b", "c": "l0c", "start": "l0c"} for prefix in ("TMATMUL", "TGEMV")}
SPACES["VMOVMASK"] = {"dst": "spr"}
SET_UP = {"LOAD3D": "SET_LOAD3D_MAP 4, 8", "VDEQ": "SET_DEQ_SCALE word=0x3F000000"}
SET_UP["TIMG2COL"] = "SETFMATRIX 4, 8"
SET_UP["VADDDEQRELU"] = "SET_DEQ_SCALE 0.5"
MX_PRODUCT = {
    "a": "f8e4m3[16, 64] @ 0",
    "b": "f8e4m3[64, 64] @ 0",
    "a_scales": "f8e8m0[16, 2] @ 0, layout=zz",
    "b_scales": "f8e8m0[2, 64] @ 0, layout=nn",
    "bias": "f32[1, 64]",
}
DECLARATIONS = {
    **dict.fromkeys(["TMATMUL_MX", "TGEMV_MX"], MX_PRODUCT),
    "TLOAD_MX": {"dst": "f8e8m0[16, 8], layout=zz, valid=[9, 8]"},
    "TMOV_MX": {"dst": "f8e8m0[16, 8], layout=zz, valid=[9, 8]"},
    "TROWARG": {"dst": "u32[16, 8]", "indices": "u32[16, 8]"},
    "TCOLARG": {"dst": "u32[1, 64]", "indices": "u32[1, 64]"},
    "TPARTARG": {"b": "f32[9, 40]", **dict.fromkeys(["dst_index", "a_index", "b_index"], "u32[16, 64]")},
    "TPART": {"a": "f32[9, 40]"},
    "TCMPS": {"mask": "u8[1, 32]", "a": "f32[1, 64]"},
    "TADDDEQRELU": {"dst": "f16[16, 64]", "a": "i32[16, 64]", "b": "i32[16, 64]"},
    "TCONCAT": {"src0": "f32[16, 24]", "src1": "f32[16, 40]"}
    | dict.fromkeys(["idx0", "idx1", "dst_idx"], "u32[16, 8]"),
    "TGATHER": {"indices": "u32[16, 64]", "offsets": "u32[16, 8]"},
    "TSCATTER": {"dst": "f32[16, 128]", "indices": "u32[16, 64]"},
    "TSORT32": {"dst": "f32[16, 128]", "idx": "u32[16, 64]"},
    "TMRGSORT": {"dst": "f32[1, 256]", "src": "f32[1, 256]", "tmp": "f32[1, 256]"},
    "VGATHER": {"offsets": "u32[16, 64]"},
    "VSCATTER": {"dst": "f32[16, 512]", "src": "f32[1, 128]", "offsets": "u32[16, 64]"},
    "VCOMPRESS": {"bits": "u32[16, 64]"},
    "VSORT32": {"idx": "u32[16, 64]"},
    "VTRANSPOSE_4D": {"tmp": "u8[32, 1024]"},
    "THISTOGRAM": {"dst": "u32[16, 256]", "src": "u16[16, 64]", "idx": "u8[16, 32]"},
    "MGATHER": {"idx": "u32[16, 64]"},
    "MSCATTER": {"idx": "u32[16, 64]"},
    "TEXTRACT_FP": {"dst": "f16[8, 32]", "src": "f32[32, 64]", "fp": "u64[1, 64]"},
    "TEXTRACT": dict.fromkeys(["first", "second"], "f32[8, 16], layout=nz"),
    "VMOVMASK": {"dst": "u8[1, 32]", "src": "u8[1, 32]"},
    "LOAD2D_SPARSE": {"dst": "i8[16, 64] @ 0", "dst_indices": "u8[16, 1024]", "src_indices": "u8[16, 64]"},
    "MMAD_SPARSE": {"b": "i8[16, 64] @ 0", "indices": "u8[16, 1024]", "bias": "i32[1, 64]"},
    "MMAD_MX": {"a_scales": "u8[64, 64]", "b_scales": "u8[64, 64]", "bias": "f32[1, 64]"}
    | dict.fromkeys("ab", "f8e4m3[16, 64] @ 0"),
    "VDEQ": {"dst": "i8[16, 128]"},
    "TQUANT_DN": {"src": "f32[32, 32]", "dst": "u8[32, 32]", "exp": "u8[1, 32]"},
    "TQUANT_MX": {"dst": "u8[16, 64]", "exp": "u8[16, 32]"},
    **{
        f"{name}_FP": {"dst": f"f16{shape}", "src": "f32[16, 64]", "fp": "u64[1, 128]"}
        for name, shape in (("TMOV", "[16, 64]"), ("TINSERT", "[32, 128]"), ("TSTORE", "[16, 64]"))
    },
    "TQUANT": {"dst": "u8[16, 64]"},
    "TDEQUANT": {"src": "i16[16, 64]"},
    "TMATMUL_BIAS": {"bias": "f32[1, 64]"},
    "TGEMV_BIAS": {"bias": "f32[1, 64]"},
}
"""The operands that need a type or a shape of their own."""
MOST_SPOILED = {"TMRGSORT": 256, "VMRGSORT": 256, "THISTOGRAM": 256, "RHISTOGRAM": 128}
"""The length of a line of the result, where it is not 64."""
COPYING_PLANS = [
    "TPUSH",
    "TPUT",
    "TGET",
    "TPUT_ASYNC",
    "TGET_ASYNC",
    "TPREFETCH_ASYNC",
    "TBROADCAST",
    "TGATHER_DEVICES",
    "TSCATTER_DEVICES",
    "TREDUCE",
]
"""Their plans are no work with a flow of its own, but steps that other instructions also take."""
EXTENTS = ["", ", count=70", ", mask=[0x5A5A5A5A5A5A, 0], repeat=2"]
VARIANTS = {
    "TSTORE": ["", ", atomic=add"],
    "TGATHER": ["", ", pattern=P1010"],
    "TSCATTER": ["", ", pattern=P1010"],
    "MGATHER": [", coalesce=elem"],
    "MSCATTER": [", coalesce=elem", ", coalesce=elem, atomic=add"],
    "THISTOGRAM": [", byte=BYTE_0", ", byte=BYTE_1"],
    "COPY": ["", ", atomic=max"],
    "COPY_BIAS": [", len=2"],
    "COPY_ND": [
        ", shape=[3, 5], src_strides=[1, 3], dst_strides=[9, 1], left=[1, 2]" + e
        for e in ("", ", pad_mode=edge")
    ],
    "COPY_ND2NZ": [", rows=5, cols=16", ", rows=5, cols=11, src_layout=col"],
    "COPY_PAD": [", count=13, left=1, pad=0"],
    "TIMG2COL": [", channels=16, filter=[2, 2]"],
    "TTRANS_CONV": [f", to={to}, shape=[1, 16, 32], c0=8" for to in ("nc1hwc0", "fractal_z")],
    "LOAD2D_V2": [", m_step=1, k_step=2, src_stride=1, dst_stride=1"],
    "LOAD2D_MX": [", x_step=2, y_step=2, src_stride=2, dst_stride=2"],
    "LOAD3D": [", channels=8, m=16, k=8", ", channels=8, m=16, k=32, filter=[2, 2]"],
    **{mnemonic: [", m=16, k=64, n=16"] for mnemonic in ("MMAD", "MMAD_SPARSE", "MMAD_MX")},
    "FIXPIPE": [", m=16, n=16, src_stride=16, dst_stride=16" + each for each in ("", ", relu=1")],
    "VADD": [*EXTENTS, ", repeat=3, rep=[8, 0, 8]"],
}


def by_prefix(table, form, default):
    return next((value for prefix, value in table.items() if form.mnemonic.startswith(prefix)), default)


def program_for(form, types, word, options):
    """One use of a form, with an operand of its own for each that it requires."""
    head, operands = [], []
    required = [each for each in form.operands if not each.option_only or each.name == "element"]
    required = [each for each in required if (form.mnemonic, each.name) != ("FIXPIPE", "table")]
    sources = [each for each in required if each.kind in DATA and each.name != "tmp"]
    for place, operand in enumerate(required):
        name, dtype = f"x{place}", types[place > 0]
        spaces = by_prefix(SPACES, form, {})
        if operand.kind is Kind.TENSOR or (
            operand.kind is Kind.STORAGE and (place > 0) != ("atomic" in options)
        ):
            head.append(f".inout {name} {dtype}[16, 64] = 1")
        elif operand.kind in (Kind.TILE, Kind.STORAGE):
            space = spaces.get(operand.name) or (operand.takes.spaces or "ub").split()[0]
            rows = 64 if spaces or form.mnemonic == "TTRANS" else 16
            valid = ", valid=[5, 9]" if form.mnemonic == "TFILLPAD" and place else ""
            storage = by_prefix(DECLARATIONS, form, {}).get(operand.name, f"{dtype}[{rows}, 64]")
            head.append(f".tile {name} {space} {storage}, pad=zero{valid}")
            name += by_prefix(NARROW, form, "") * (operand is sources[-1])
        elif operand.kind in (Kind.VECTOR, Kind.MASK):
            head.append(f"{'.vreg' if operand.kind is Kind.VECTOR else '.preg'} {dtype} {name}")
        elif operand.kind is Kind.KEYWORD:
            name = operand.words[word % len(operand.words)]
        elif operand.default in (None, 0, 1):
            continue
        else:
            name = "64" if operand.name == "block_len" else "2"
        operands.append(f"{operand.name}={name}" if operand.option_only else name)
    line = f"{form.mnemonic} {', '.join(operands)}{options}"
    head.append(SET_UP.get(form.mnemonic, ""))
    return "\n".join([*head, f"VF\n{line}\nENDVF" if form.uses_registers else line])


def plans_of(form, arch, refusals):
    """Its plans, with indices fixed where they choose the footprint; `refusals` gathers the errors."""
    has_extent = any(operand.name == "mask" and operand.option_only for operand in form.operands)
    words = max([len(operand.words) for operand in form.operands if not operand.option_only] + [1])
    variants = VARIANTS.get(form.mnemonic, EXTENTS if has_extent else [""])
    for word, options in itertools.product(range(min(words, 4)), variants):
        for types in [OWN_TYPES[form.mnemonic]] if form.mnemonic in OWN_TYPES else TYPES:
            try:
                program = asmvm.assemble(program_for(form, types, word, options), arch=arch)._program
            except asmvm.KernelError as error:
                refusals.update((each.code, each.message) for each in error.diagnostics)
                continue
            sites = (site for site in program.sites if isinstance(site, Issue))
            site, variables = next(sites), list(program.variables)
            if form.mnemonic in SET_UP:
                for index, value in changes_of(site, bind(site, variables, program)[0], program).items():
                    variables[index] = value
                site = next(sites)
            plan = bind(site, variables, program)[0]
            while getattr(plan, "narrow", None):
                indices = blank(plan.inputs[0], plan)
                distinct = indices.size if form.mnemonic == "VSCATTER" else 32
                indices.flat = np.arange(indices.size) % distinct * (4 if form.mnemonic == "TCONCAT" else 32)
                plan = plan.narrow(indices)
            yield plan
            break


def blank(operand, plan):
    if isinstance(plan, Work):
        return np.zeros(operand.shape, operand.dtype.numpy)
    is_mask = isinstance(operand.register, MaskRegister)
    return np.zeros(256 // operand.dtype.size, bool if is_mask else operand.dtype.numpy)


def as_bits(array):
    return array.view(f"u{array.itemsize}")


def results(plan, inputs):
    outputs = [blank(operand, plan) for operand in plan.outputs]
    with np.errstate(all="ignore"):
        (plan.kernel or (lambda source, out: np.copyto(out, source)))(*inputs, *outputs)
    return [as_bits(output) for output in outputs]


def assert_sound(plan, rng, mnemonic):
    """Whatever changes with the undefined bits is marked, and one bad element spoils no more than a line."""
    inputs = [blank(operand, plan) for operand in plan.inputs]
    for array in inputs:
        array[...] = rng.integers(0, 2 if array.dtype == bool else 100, array.shape)
    if mnemonic == "MMAD_SPARSE":
        inputs[2] &= 0b10_01_10_01  # No index may be 3, which spoils its column.
    before = results(plan, inputs)
    for spoiled, count in itertools.product(range(len(inputs)), (1, 9)):
        undefined = [np.zeros_like(as_bits(array)) for array in inputs]
        mask = undefined[spoiled]
        mask.flat[rng.integers(0, mask.size, count)] = np.iinfo(mask.dtype).max
        marks = outputs_of(plan.flow, undefined, inputs, len(before))
        marks = [
            np.broadcast_to(mark if mark.dtype == old.dtype else (mark != 0) * ~old.dtype.type(0), old.shape)
            for mark, old in zip(marks, before, strict=True)
        ]
        # An operand of one element is a scalar, which every lane uses.
        if count == 1 and mask.size > 1:
            assert all(np.count_nonzero(mark) <= max(mark.shape) for mark in marks)
            assert sum(map(np.count_nonzero, marks)) <= MOST_SPOILED.get(mnemonic, 64)
        for _ in range(4):
            changed = [array.copy() for array in inputs]
            largest = 1 if inputs[spoiled].dtype == bool else np.iinfo(mask.dtype).max
            as_bits(changed[spoiled])[...] ^= mask & rng.integers(0, largest, mask.shape, mask.dtype, True)
            for old, new, mark in zip(before, results(plan, changed), marks, strict=True):
                assert not ((old ^ new) & ~mark).any()


def carries_data(form):
    kinds = [operand.kind for operand in form.operands]
    if (form.mnemonic, form.pipe) == ("TFILLPAD", "MTE2"):
        return False  # It reads nothing.
    if form.mnemonic in COPYING_PLANS:
        return False
    return not form.symbol and sum(kind in DATA for kind in kinds) > 1 and Kind.ADDRESS not in kinds


FORMS = [form for forms in INSTALLED.instructions.values() for form in forms if carries_data(form)]


@pytest.mark.parametrize("form", FORMS, ids=lambda form: form.mnemonic)
def test_flow_covers_all_that_undefined_data_can_change(form):
    archs = (
        ["cpu"] if form.uses_registers or not form.mnemonic.startswith(("VC", "TROW")) else ["cpu", "2201"]
    )
    refusals = set()
    plans = [plan for arch in archs for plan in plans_of(form, arch, refusals)]
    assert plans or "not-modelled" in dict(refusals), refusals
    for plan in plans:
        assert isinstance(plan, Work | Compute)
        assert_sound(plan, np.random.default_rng(0), form.mnemonic)


def error_of(text):
    with pytest.raises(asmvm.KernelError) as caught:
        asmvm.assemble(text, sync="auto").run(seed=0)
    (error,) = caught.value.diagnostics
    return error


@pytest.mark.parametrize(
    ("shape", "stored", "message"),
    [
        ("[100]", ["0:96"], "`z[96:100]` is never written"),
        ("[4, 8]", [], "`z[:, :]` is never written"),
        ("[4, 8]", ["0:3, :"], "`z[3:4, :]` is never written"),
        ("[4, 8]", [":, 0:5"], "`z[:, 5:8]` is never written"),
        ("[4, 8]", ["0:2, :", "2:4, 0:6"], "`z[2:4, 6:8]` is never written"),
        ("[4, 8]", ["0:3, 0:7"], "11 elements of `z[:, :]` are never written, from `z[0, 7]` on"),
    ],
)
def test_unwritten_gives_a_slice(shape, stored, message):
    stores = "".join(f"TSTORE z[{window}], a[0, 0]\n" for window in stored)
    assert error_of(f".out z f32{shape}\n.tile a ub f32[4, 96], fill=1\n{stores}").message == message


def test_uninit_gives_the_path():
    error = error_of(
        """.out z f32[4, 8]
        .tile a ub f32[4, 8]
        .tile b ub f32[4, 8]
        TEXPANDS a[0:3, :], 1.0
        TEXP b, a
        TADD b, b, b
        TSTORE z, b"""
    )
    assert (error.line, error.message) == (
        7,
        "this stores 8 undefined elements from `b[3, 0:8]` to `z[3, 0:8]`",
    )
    assert [note.line for note in error.notes] == [2, 5, 6]
    assert error.notes[0].message == "nothing has written `a[3, 0:8]`"


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        ("TMOV b, a\nTSTORE z, a", []),
        ("TMOV b, a\nTMOV c, b\nTSTORE z, a", []),
        ("TEXPANDS b, 2\nTMOV a, b\nTSTORE z, a", []),
        ("TADDS b, a, 1\nTSTORE z, a", ["clobbered"]),
        ("TMOV b, a\nTEXPANDS b, 2\nTSTORE z, a", ["clobbered"]),
        ("TMOV b, a\nTEXPANDS a, 2\nTSTORE z, b", ["clobbered"]),
        ("TMOV b, a\nTEXPANDS c, 2\nTSTORE z, a", ["clobbered"]),
    ],
)
def test_a_copy_onto_itself_clobbers_nothing(lines, expected):
    tiles = "".join(f".tile {name} ub f32[1, 64] @ 0\n" for name in "abc")
    kernel = asmvm.assemble(f".sync auto\n.out z f32[1, 64]\n{tiles}TEXPANDS a, 1\n{lines}", arch="3510")
    try:
        found = kernel.run().diagnostics
    except asmvm.KernelError as error:
        found = error.diagnostics
    assert [each.code for each in found] == expected
