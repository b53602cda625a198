"""Scalar loads and stores whose element or value changes from one issue to the next.

They are bound and linked once. An issue then only finds the element's offset, and evaluates the number.
"""

from collections.abc import Callable

from asmvm.diagnostics.model import Fault
from asmvm.machine.execute import local_queues, scalar_memory
from asmvm.machine.execute.core_site import CoreSite
from asmvm.model.expressions import Const
from asmvm.model.instructions import Kind
from asmvm.model.plans import ScalarLoad, ScalarStore
from asmvm.model.references import Element
from asmvm.model.symbols import DeclaredTile
from asmvm.model.work import Action
from asmvm.program.arguments import Argument, TensorArgument, TileArgument
from asmvm.program.binding import bind


def link(at: CoreSite, rebind: Action) -> Action:
    """`rebind` binds, links and issues it afresh. That serves any other instruction, and words any fault."""
    site = at.site
    if not site.form.forwards or any(site.form.rules_on(at.run.program.arch)):
        return rebind
    if any(isinstance(each, TensorArgument) and each.view.device for each in site.arguments):
        return rebind
    moving = [
        (operand.kind, argument)
        for operand, argument in zip(site.form.operands, site.arguments, strict=True)
        if operand.kind in (Kind.ELEMENT, Kind.NUMBER)
        or not all(isinstance(part, Const) for part in argument.parts)
    ]
    try:
        plan, _ = bind(site, at.core.variables, at.run.program)
    except Fault:
        return rebind
    match plan, moving:
        case ScalarLoad() as load, [(Kind.ELEMENT, TileArgument() | TensorArgument() as place)]:
            return _issuing(at, load.element, place, None, scalar_memory.loader(at, load), rebind)
        case ScalarStore() as store, [
            (Kind.ELEMENT, TileArgument() | TensorArgument() as place),
            (Kind.NUMBER, Argument(parts=[_]) as number),
        ]:
            return _issuing(at, store.element, place, number, scalar_memory.storer(at, store), rebind)
    return rebind


def _issuing(
    at: CoreSite,
    first: Element,
    place: TileArgument | TensorArgument,
    number: Argument | None,
    access: Callable[..., None],
    rebind: Action,
) -> Action:
    run, variables, owner, dtype = at.run, at.core.variables, first.owner, first.dtype
    locate = place.element_locator(run.memory_of(at.core, first).size)
    value_of = number and number.parts[0].compile()
    is_checked = run.program.has_local_queues and run.checker
    if is_checked and isinstance(owner, DeclaredTile) and local_queues.is_guarded(owner):
        access = _owning(at, owner, access, writes=number is not None)

    def issue() -> int | None:
        offset = locate(variables)
        if offset is None:
            return rebind()
        if value_of:
            access(Element(owner, dtype, offset), value_of(variables))
        else:
            access(Element(owner, dtype, offset))
        return None

    return issue


def _owning(
    at: CoreSite, tile: DeclaredTile, access: Callable[..., None], *, writes: bool
) -> Callable[..., None]:
    check = local_queues.ownership_check(at)

    def check_first(element: Element, *value: object) -> None:
        check(tile, element, element.offset + element.dtype.size, writes)
        access(element, *value)

    return check_first
