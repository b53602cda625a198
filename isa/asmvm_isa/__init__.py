"""The Ascend instructions. This is a plugin like any other."""

from collections.abc import Iterable

from asmvm.model.instructions import Deferred
from asmvm.plugin import DType, hookimpl
from asmvm_isa import dtypes

_FAMILIES = {
    "scalar": "LD ST DCCI DSB BARRIER NOP",
    "sync.flags": "SET_FLAG WAIT_FLAG PIPE_BARRIER GET_BUF RLS_BUF",
    "sync.cross_core": "SET_CROSS WAIT_CROSS SYNCALL",
    "sync.queues": "TPUSH TPOP TFREE",
    "tile.placement": "TASSIGN TSETVALID TRESHAPE TSUBVIEW",
    "tile.movement.transfer": "TLOAD TSTORE TPREFETCH",
    "tile.movement.move": "TMOV TEXTRACT TINSERT",
    "tile.movement.layout": "TTRANS TFILLPAD",
    "tile.irregular.rearrange": "TCONCAT TINTERLEAVE TDEINTERLEAVE",
    "tile.irregular.generate": "TCI TTRI",
    "tile.irregular.gather": "TGATHER TSCATTER",
    "tile.irregular.tables": "MGATHER MSCATTER",
    "tile.irregular.sort": "TSORT32 TMRGSORT",
    "tile.irregular.histogram": "THISTOGRAM",
    "tile.printing": "TPRINT",
    "tile.axis.reduce": "TROW TCOL TPAIR",
    "tile.axis.arg_reduce": "TROWARG TCOLARG",
    "tile.elementwise.partial": "TPART",
    "tile.axis.broadcast": "TROWEXPAND TCOLEXPAND",
    "tile.cube.matrix": "TMATMUL TGEMV",
    "tile.elementwise.convert": "TCVT",
    "tile.elementwise.quantize": "TQUANT TDEQUANT TADDDEQ TADDRELU TSUBRELUC",
    "tile.elementwise.arithmetic": "T",
    "tile.elementwise.compare": "TCMP TSEL",
    "vector.elementwise": "V",
    "vector.compare": "VCMP VSEL",
    "vector.convert": "VCAST",
    "vector.operators": "+ - * / & | < > == !=",
    "vector.reduce": "VCADD VCMAX VCMIN VCG VBRCB",
    "vector.copy": "COPY",
    "register.masks": "RMASK",
    "register.memory": "RLOAD RSTORE MEM_BAR",
    "register.rearrange": "RDUP RMOV RARANGE RINTLV RDINTLV RPACK RUNPACK",
    "register.arithmetic": "R",
    "register.compare": "RCMP RSEL",
    "register.convert": "RCAST RTRUNC",
    "register.reduce": "RREDUCE",
}
"""Modules that each define `instructions`, in the order of the reference, and how their mnemonics
start. A run imports only those that it may need."""


@hookimpl
def asmvm_types() -> Iterable[DType]:
    return dtypes.ALL


@hookimpl
def asmvm_instructions() -> Iterable[Deferred]:
    return [Deferred(f"asmvm_isa.{module}", tuple(starts.split())) for module, starts in _FAMILIES.items()]
