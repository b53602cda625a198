"""The file formats of a timeline."""

from asmvm.tools.timeline import perfetto, svg
from asmvm.tools.timeline.timeline import Timeline

RENDERERS = {"json": perfetto.render, "svg": svg.render}


def render_timeline(timeline: Timeline, format: str) -> str:
    """The text of a file: `"json"` for Perfetto, or `"svg"` for a picture."""
    if format not in RENDERERS:
        raise ValueError(f"a timeline has no format {format!r}; choose from {', '.join(RENDERERS)}")
    return RENDERERS[format](timeline)
