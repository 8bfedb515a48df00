"""A bar chart as SVG: a row per label, and a panel per series."""

from collections.abc import Mapping
from xml.sax.saxutils import escape

LABELS_WIDTH = 270
PANEL_WIDTH = 290
LONGEST_BAR = 235
ROW_HEIGHT = 20
TOP = 56
COLOURS = ("#3b6fb6", "#c2691d")


def bars(title: str, panels: Mapping[str, Mapping[str, float]]) -> str:
    """Every panel has the same labels, and all share one scale."""
    labels = list(next(iter(panels.values())))
    unit = LONGEST_BAR / max(max(values.values()) for values in panels.values())
    width = LABELS_WIDTH + PANEL_WIDTH * len(panels)
    height = TOP + ROW_HEIGHT * len(labels) + 10
    shapes = [
        f'<rect width="{width}" height="{height}" fill="white"/>',
        _text(10, 20, title, 'font-weight="bold"'),
    ]
    for row, label in enumerate(labels):
        shapes.append(_text(LABELS_WIDTH - 8, _top(row) + 12, label, 'text-anchor="end"'))
    for column, (name, values) in enumerate(panels.items()):
        left = LABELS_WIDTH + PANEL_WIDTH * column
        colour = COLOURS[column % len(COLOURS)]
        shapes.append(_text(left, TOP - 10, name, f'font-weight="bold" fill="{colour}"'))
        for row, label in enumerate(labels):
            length = values[label] * unit
            place = f'x="{left}" y="{_top(row)}" width="{length:.1f}" height="15"'
            shapes.append(f'<rect {place} fill="{colour}"/>')
            shapes.append(_text(left + length + 5, _top(row) + 12, f"{values[label]:.2f}"))
    frame = f'width="{width}" height="{height}" font-family="sans-serif" font-size="12"'
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" {frame}>', *shapes, "</svg>\n"])


def _top(row: int) -> int:
    return TOP + ROW_HEIGHT * row


def _text(x: float, y: int, text: str, style: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y}" {style}>{escape(text)}</text>'
