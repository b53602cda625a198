"""A timeline as a picture that needs no script, style sheet or font of its own."""

import math
import textwrap
from collections import Counter, defaultdict
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from asmvm.diagnostics import wording
from asmvm.diagnostics.render import printable
from asmvm.hardware.clocks import Agent
from asmvm.tools.timeline.timeline import Span, Timeline, busy_share, quoted

_WIDTH, _MARGIN, _LEFT, _PLOT = 900, 16, 68, 764
_ROW, _BAR, _LINE = 38, 22, 16

_MOST_TRACKS, _MOST_ARROWS, _MOST_RACES = 24, 100, 20
_CROWDED = 150
"""On a track with more spans, those narrower than a column are pooled."""
_COLUMN = 4
_LONGEST_TEXT, _MOST_LINES = 120, 3

_INK, _FAINT, _RULE, _RACE, _OTHER = "#1f2328", "#59636e", "#d1d9e0", "#d1242f", "#6e7781"
_WAIT = "url(#wait)"
_PALETTE = ("#0969da", "#1a7f37", "#8250df", "#9a6700", "#1b7c83", "#0a3069")


def render(timeline: Timeline) -> str:
    root = _Picture(timeline).draw()
    indent(root, "")
    return tostring(root, "unicode") + "\n"


def _add(parent: Element, tag: str, text: str = "", tip: str = "", **attributes: object) -> Element:
    spelled = {
        name.replace("_", "-"): f"{value:.1f}" if isinstance(value, float) else str(value)
        for name, value in attributes.items()
    }
    element = SubElement(parent, tag, spelled)
    element.text = printable(text)
    if tip:
        _add(element, "title", tip)
    return element


def _clipped(text: str, length: int = _LONGEST_TEXT) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def _width(text: str) -> float:
    """A generous guess, since the font is the viewer's."""
    return len(text) * (7.4 if text.isupper() else 5.8)


def _tip(span: Span) -> str:
    lines = [
        *map(quoted, span.lines[:_MOST_LINES]),
        span.moment.label(f"estimated cycles {span.start:,.0f} to {span.end:,.0f}"),
    ]
    return "\n".join(map(_clipped, lines))


def _line(span: Span) -> int:
    """In the program's own file: a line of an included macro would say little."""
    lines = span.lines
    return next(each.line for each in lines if each.source is lines[-1].source)


class _Picture:
    """Drawn from the top down; `_y` is how far it has come."""

    def __init__(self, timeline: Timeline) -> None:
        self._timeline = timeline
        self._root = Element("svg", {"xmlns": "http://www.w3.org/2000/svg", "role": "img"})
        self._scale = _PLOT / (timeline.cycles or 1)
        self._y = 0
        self._notes: list[str] = []
        self._tracks = self._chosen(timeline.tracks)
        self._tops: dict[object, int] = {}
        work: dict[str, float] = defaultdict(float)
        for spans in self._tracks.values():
            for span in spans:
                if span.kind == "work":
                    work[span.mnemonic] += span.end - span.start
        self._colours = dict(zip(sorted(work, key=lambda name: -work[name]), _PALETTE, strict=False))

    def draw(self) -> Element:
        root, timeline = self._root, self._timeline
        heading = f"{_clipped(timeline.title, 70)}: {timeline.cycles:,.0f} estimated cycles"
        _add(root, "title", heading)
        self._define()
        # An opaque card reads the same on a light page and on a dark one.
        card = _add(root, "rect", x=0.5, y=0.5, width=_WIDTH - 1, rx=6, fill="#fff", stroke=_RULE)
        self._text(heading, _MARGIN, 28, _INK, font_size=14, font_weight="bold")
        self._text("busy", _WIDTH - _MARGIN, 44, text_anchor="end")
        self._y = 48
        grid = _add(root, "g", stroke=_RULE, stroke_width=0.6)
        self._draw_tracks()
        self._draw_axis(grid, top=48)
        self._draw_arrows()
        self._draw_races()
        self._draw_legend()
        for note in dict.fromkeys([*self._notes, timeline.basis]):
            for line in textwrap.wrap(note, 140):
                self._y += _LINE
                self._text(line, _MARGIN, self._y)
        height = self._y + _MARGIN
        card.set("height", str(height - 1))
        root.attrib |= {"width": str(_WIDTH), "height": str(height), "viewBox": f"0 0 {_WIDTH} {height}"}
        root.attrib |= {"font-family": "Helvetica, Arial, DejaVu Sans, sans-serif", "font-size": "11"}
        return root

    def _chosen(self, tracks: dict[Agent, list[Span]]) -> dict[Agent, list[Span]]:
        """As many whole cores as fit, those that race first."""
        sizes = Counter(agent[:2] for agent in tracks)
        racing = [span.moment.agent[:2] for pair in self._timeline.races for span in pair]
        shown: set[tuple[int, int]] = set()
        used = 0
        for core in dict.fromkeys([*racing, *sizes]):
            used += sizes[core]
            if used > _MOST_TRACKS and shown:
                self._notes.append(f"Shows {len(shown)} of {len(sizes):,} cores; a .json trace has them all.")
                break
            shown.add(core)
        return {agent: spans for agent, spans in tracks.items() if agent[:2] in shown}

    def _define(self) -> None:
        definitions = _add(self._root, "defs")
        hatch = _add(definitions, "pattern", id="wait", width=5, height=5, patternUnits="userSpaceOnUse")
        hatch.set("patternTransform", "rotate(45)")
        _add(hatch, "rect", width=5, height=5, fill="#fff8e5")
        _add(hatch, "rect", width=1.5, height=5, fill="#f3dc94")
        head = _add(
            definitions, "marker", id="head", markerWidth=6, markerHeight=6, refX=6, refY=3, orient="auto"
        )
        _add(head, "path", d="M0 0.5L6 3L0 5.5z", fill=_INK)

    def _text(self, text: str, x: float, y: float, fill: str = _FAINT, **style: object) -> None:
        _add(self._root, "text", text, "", x=x, y=y, fill=fill, **style)

    def _x(self, cycles: float) -> float:
        return _LEFT + cycles * self._scale

    def _draw_tracks(self) -> None:
        core_name = ""
        for agent, spans in self._tracks.items():
            if agent.core_name != core_name:
                core_name = agent.core_name
                self._text(core_name, _MARGIN, self._y + 12, _INK, font_weight="bold")
                self._y += _LINE
            self._tops[agent] = top = self._y + (_ROW - _BAR) // 2
            share = busy_share(spans, self._timeline.cycles)
            self._text(agent.pipe, _LEFT - 8, top + 15, _INK, text_anchor="end", font_size=12)
            self._text(f"{share:.0%}", _WIDTH - _MARGIN, top + 15, _INK, text_anchor="end", font_size=12)
            lasting = [span for span in spans if span.end > span.start]
            narrowest = _COLUMN / self._scale if len(lasting) > _CROWDED else 0
            self._draw_pooled([span for span in lasting if span.end - span.start < narrowest], top)
            for span in lasting:
                if span.end - span.start >= narrowest:
                    self._draw_span(span, top)
            self._y += _ROW

    def _box(self, span: Span) -> dict[str, object]:
        width = (span.end - span.start) * self._scale
        # Wide neighbours are parted by a gap.
        width = width - 0.8 if width > 3 else max(width, 0.3)
        return {"x": self._x(span.start), "y": self._tops[span.moment.agent], "width": width, "height": _BAR}

    def _draw_span(self, span: Span, top: int) -> None:
        mnemonic, is_wait = span.mnemonic, span.kind == "wait"
        fill = _WAIT if is_wait else self._colours.get(mnemonic, _OTHER)
        _add(self._root, "rect", "", _tip(span), **self._box(span), fill=fill)
        label = f"wait, line {_line(span)}" if is_wait else mnemonic
        if _width(label) < (span.end - span.start) * self._scale:
            middle, ink = self._x((span.start + span.end) / 2), _INK if is_wait else "#fff"
            self._text(
                label, middle, top + 15, ink, text_anchor="middle", font_size=10, pointer_events="none"
            )

    def _draw_pooled(self, spans: list[Span], top: int) -> None:
        """Columns that work fills from below, and waits from above."""
        if not spans:
            return
        self._notes.append(
            "Instructions too short to draw are pooled: a column's height is their share of it."
        )
        columns: dict[bool, dict[int, float]] = defaultdict(lambda: defaultdict(float))
        for span in spans:
            start, end = (cycles * self._scale / _COLUMN for cycles in (span.start, span.end))
            for column in range(int(start), math.ceil(end)):
                columns[span.kind == "wait"][column] += min(end, column + 1) - max(start, column)
        names = Counter(span.mnemonic for span in spans if span.kind != "wait")
        colour = self._colours.get(max(names, key=names.__getitem__, default=""), _OTHER)
        tally = _clipped(", ".join(f"{n:,} {name}" for name, n in names.most_common()))
        for is_wait, shares in columns.items():
            base, height = (top, _BAR) if is_wait else (top + _BAR, -_BAR)
            path = "".join(
                f"M{_LEFT + column * _COLUMN} {base}v{share * height:.1f}h{_COLUMN}V{base}z"
                for column, share in shares.items()
            )
            tip, fill = ("short waits", _WAIT) if is_wait else (tally, colour)
            _add(self._root, "path", tip=tip, d=path, fill=fill)

    def _draw_axis(self, grid: Element, top: int) -> None:
        cycles = max(self._timeline.cycles, 1)
        decade = 10 ** max(0, math.floor(math.log10(cycles / 8)))
        step = next(decade * factor for factor in (1, 2, 5, 10) if cycles <= 8 * decade * factor)
        for tick in range(0, int(self._timeline.cycles) + 1, step):
            _add(grid, "path", d=f"M{self._x(tick):.1f} {top}V{self._y + 4}")
            self._text(f"{tick:,}", self._x(tick), self._y + 17, text_anchor="middle")
        self._text("estimated cycles", _LEFT + _PLOT / 2, self._y + 34, text_anchor="middle")
        self._y += 40

    def _is_shown(self, pair: tuple[Span, Span]) -> bool:
        return all(span.moment.agent in self._tops for span in pair)

    def _link(self, source: Span, start: float, destination: Span, end: float) -> str:
        """A path between the facing edges of two tracks."""
        first, second = self._tops[source.moment.agent], self._tops[destination.moment.agent]
        first, second = first + _BAR * (first < second), second + _BAR * (second < first)
        return f"M{self._x(start):.1f} {first}L{self._x(end):.1f} {second}"

    def _draw_arrows(self) -> None:
        shown = filter(self._is_shown, self._timeline.arrows)
        arrows = [(source, wait) for source, wait in shown if wait.end > wait.start]
        if len(arrows) > _MOST_ARROWS:
            self._notes.append(f"The arrows of {len(arrows):,} flags are left out; a .json trace has them.")
            return
        group = _add(self._root, "g", stroke=_INK, marker_end="url(#head)")
        for source, wait in arrows:
            _add(group, "path", tip=_tip(source), d=self._link(source, source.end, wait, wait.end))

    def _draw_races(self) -> None:
        shown = list(filter(self._is_shown, self._timeline.races))[:_MOST_RACES]
        if hidden := len(self._timeline.races) - len(shown):
            self._notes.append(f"Not marked here: {wording.count(hidden, 'more race')}.")
        for pair in shown:
            tip = "\n\n".join(["race", *map(_tip, pair)])
            group = _add(self._root, "g", tip=tip, fill="none", stroke=_RACE, stroke_width=2)
            first, second = pair
            # The middle of their overlap, or else their nearest ends.
            middle = (max(first.start, second.start) + min(first.end, second.end)) / 2
            start, end = (min(max(middle, span.start), span.end) for span in pair)
            _add(group, "path", d=self._link(first, start, second, end), stroke_dasharray="4 2")
            for span in pair:
                _add(group, "rect", "", "", **self._box(span))

    def _draw_legend(self) -> None:
        swatches: dict[str, dict[str, object]] = {
            **{name: {"fill": colour} for name, colour in self._colours.items()},
            "other": {"fill": _OTHER},
            "wait": {"fill": _WAIT},
        }
        if self._timeline.races:
            swatches["race"] = {"fill": "none", "stroke": _RACE, "stroke_width": 2}
        x: float = _MARGIN
        self._y += _LINE
        for name in (*swatches, "flag that ends a wait"):
            width = 32 + _width(name)
            if x + width > _WIDTH:
                x, self._y = _MARGIN, self._y + _LINE
            if name in swatches:
                _add(self._root, "rect", "", "", x=x, y=self._y - 10, width=14, height=12, **swatches[name])
            else:
                _add(self._root, "path", d=f"M{x:.1f} {self._y - 4}h14", stroke=_INK, marker_end="url(#head)")
            self._text(name, x + 19, self._y, _INK)
            x += width
        self._y += 6
