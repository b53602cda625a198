"""What FIX does to a product as it leaves L0C: in a move or a store, and in the pushes of a pipe."""

import re
from dataclasses import dataclass

from asmvm_pto.accesses import Access
from asmvm_pto.lowering import Lowering, malformed, not_modelled
from asmvm_pto.scalars import Scalar
from asmvm_pto.tree import Operation
from asmvm_pto.values import Meaning, Tile

KEYWORDS = ("fp", "pre_quant")
"""They may stand before a table and a word, which their types tell apart anyway."""
_OPERANDS = {"TMOV": 2, "TSTORE": 2, "TEXTRACT": 4, "TINSERT": 4}
_RESULTS = {
    "no_convert": "",
    **dict.fromkeys(("f32_f16", "deqf16", "qf322f16_pre"), "f16"),
    **dict.fromkeys(("f32_bf16", "qf322bf16_pre", "qs322bf16_pre"), "bf16"),
    **dict.fromkeys(("req8", "qf322b8_pre"), "i8"),
    "qf322hif8_pre": "hif8",
    "qf322fp8_pre": "f8e4m3",
}
_SETTING = re.compile(r"(\w+)\s*=\s*(\w+)")


def copy_form(mnemonic: str, operands: list[Meaning]) -> tuple[str, list[Meaning], list[str]]:
    """The instruction, operands and options for a copy that may end in a table, a word or a scratch tile."""
    if len(operands) - 1 == _OPERANDS.get(mnemonic):
        match operands:
            case [*others, Scalar() as word]:
                return mnemonic, others, [f"quant={word}"]
            case [dst, src, *corner, Tile() as table] if table.storage.format.space == "fb":
                return f"{mnemonic}_FP", [dst, src, table, *corner], []
    return mnemonic, operands, []


@dataclass
class Epilogue:
    """A pipe's `acc_push_epilogue`."""

    dtype: str = ""
    """Of what arrives, if that is not the type of the sums."""
    needs: str = ""
    """The operation that gives it a scale or a table."""
    rectifies: bool = False
    setting: Scalar | Tile | None = None
    """The latest one. Each pipe keeps its own, so it is set anew before each push."""

    @classmethod
    def of(cls, op: Operation) -> "Epilogue":
        settings = dict(_SETTING.findall(str(op.attributes.get("acc_push_epilogue", ""))))
        quant, relu = settings.get("quant", "no_convert"), settings.get("relu", "no_relu")
        mode, _, kind = quant.rpartition("_") if quant.endswith(("_scalar", "_vec")) else (quant, "", "")
        if mode not in _RESULTS or relu not in ("no_relu", "normal_relu"):
            raise not_modelled(f"an epilogue with `{quant}` and `{relu}`")
        needs = {"scalar": "pto.set_quant_scalar", "vec": "pto.set_quant_vector"}.get(kind, "")
        return cls(_RESULTS[mode], needs, relu == "normal_relu")

    def prepare(self, lowering: Lowering) -> list[str]:
        """Emit what comes before a push, and give the push's further operands."""
        options = ["activation=relu"] * self.rectifies
        if not self.needs:
            return options
        if self.setting is None:
            raise malformed(f"needs a `{self.needs}` for its pipe before it")
        if isinstance(self.setting, Tile):
            lowering.keep_alive(self.setting.storage)
            lowering.accesses.add(Access([self.setting], []))
            return [str(self.setting), *options]
        lowering.emit(f"SET_QUANT_SCALAR {self.setting}, signed={int(self.dtype == 'i8')}")
        return ["quant=scalar", *options]
