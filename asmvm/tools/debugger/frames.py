"""Where the lines and the calls of a translated program begin, although an optimiser has mingled them."""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from typing import NamedTuple

from asmvm.diagnostics.source import CallChain, Location
from asmvm.program.sites import Assign, Jump, Site


class Start(NamedTuple):
    pc: int
    depth: int
    """How many calls lead to the line, or to the function's body."""
    place: Location | str
    """The line, or the function's name."""


class Frame(NamedTuple):
    """One level of a backtrace: a subroutine, or a macro or an inlined function within it."""

    site: Site
    depth: int
    """How many of the site's calls lead to it."""
    level: int
    """How many CALLs lead to it."""

    @property
    def place(self) -> Location:
        return place_at(self.site, self.depth)


def backtrace(sites: list[Site], site: Site, depth: int, returns: list[int]) -> list[Frame]:
    """Innermost first, from a site of which `depth` calls have been entered."""
    ends = [*[(sites[pc - 1], len(sites[pc - 1].surroundings.calls)) for pc in returns], (site, depth)]
    return [Frame(each, n, level) for level, (each, most) in enumerate(ends) for n in range(most + 1)][::-1]


def place_at(site: Site, depth: int) -> Location:
    """Where the run is in the function that `depth` calls lead to."""
    calls = site.surroundings.calls
    return calls[depth][1] if depth < len(calls) else site.location


def library_call(site: Site) -> tuple[CallChain, Location] | None:
    """The call of a library that the site is in. Its arithmetic may precede its routine."""
    around = site.surroundings
    return (around.calls, (around.routine or site).location) if around.routine or around.library else None


def shared_calls(site: Site, calls: CallChain) -> int:
    own = site.surroundings.calls
    return max(depth for depth in range(len(calls) + 1) if own[:depth] == calls[:depth])


def starts(sites: list[Site], function: str) -> Iterator[Start]:
    """Scalar work is moved about freely, so it begins only a line that has nothing else."""
    firsts = {site.surroundings.section: site.pc for site in reversed(sites[1:])}
    yield from (Start(pc, 0, function) for pc in firsts.values() if function)
    members: dict[Hashable, list[Start]] = defaultdict(list)
    previous, latest = {}, 0
    for site in sites[1:]:
        if isinstance(site, Jump) and site.condition is None and site.mnemonic in ("ELIF", "ELSE"):
            continue
        previous[site.pc] = latest
        latest = latest if isinstance(site, Assign) else site.pc
        calls, section = site.surroundings.calls, site.surroundings.section
        for depth in range(len(calls) + 1):
            place = place_at(site, depth)
            members[section, calls[:depth], place[:2]].append(Start(site.pc, depth, place))
            if depth:
                members[section, calls[:depth]].append(Start(site.pc, depth, calls[depth - 1][0]))
    for group in members.values():
        by_pc = {start.pc: start for start in group}
        solid = [pc for pc in by_pc if not isinstance(sites[pc], Assign)]
        for pc in [pc for pc in solid if previous[pc] not in by_pc] or [group[0].pc]:
            while pc - 1 in by_pc:
                pc -= 1
            yield by_pc[pc]
