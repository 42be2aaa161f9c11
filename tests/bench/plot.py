"""The ratios as bars on a logarithmic axis, in SVG."""
import math
from xml.sax.saxutils import escape

from report import Row, number

WIDTH, LEFT, RIGHT, TOP, STEP = 760, 270, 50, 46, 24


def text(x: float, y: float, words: str, anchor: str = "start") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}">{escape(words)}</text>'


def line(x1: float, y1: float, x2: float, y2: float, colour: str) -> str:
    return f'<path d="M{x1:.1f} {y1:.1f}L{x2:.1f} {y2:.1f}" stroke="{colour}"/>'


def svg(rows: list[Row], names: list[str]) -> str:
    bars = [(row, ratio) for row in rows if (ratio := row.ratio())]
    powers = [math.log10(ratio) for _, ratio in bars]
    low, high = min([0, *powers]), max(1, math.ceil(max([0, *powers])))
    bottom = TOP + STEP * len(bars)

    def x_of(ratio: float) -> float:
        return LEFT + (WIDTH - LEFT - RIGHT) * (math.log10(ratio) - low) / (high - low)

    title = f"The cost or delay under {names[1]}, as a multiple of that under {names[0]}"
    parts = [f"<title>{escape(title)}</title>", '<rect width="100%" height="100%" fill="white"/>',
             text(WIDTH / 2, 24, title, "middle")]
    for power in range(math.ceil(low), high + 1):
        x = x_of(10 ** power)
        parts += [line(x, TOP, x, bottom, "#ddd" if power else "#444"),
                  text(x, bottom + 18, f"{10 ** power:,}\u00d7", "middle")]
    for place, (row, ratio) in enumerate(bars):
        y = TOP + STEP * place
        if not place or bars[place - 1][0].case != row.case:
            parts += [line(10, y, WIDTH - RIGHT, y, "#ddd"), text(10, y + 17, row.case)]
        start, end = sorted([x_of(1), x_of(ratio)])
        parts += [text(LEFT - 10, y + 17, row.figure.title, "end"),
                  f'<rect x="{start:.1f}" y="{y + 5}" width="{end - start:.1f}" height="15" '
                  f'fill="{"#2a7f62" if ratio >= 1 else "#c2452d"}"/>',
                  text(end + 5, y + 17, number(ratio))]
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" '
                      f'height="{bottom + 30}" font-family="sans-serif" font-size="13">',
                      *parts, "</svg>\n"])
