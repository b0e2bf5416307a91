"""Draws the speed-ups in a page of results as SVG: `python -m benchmarks.chart docs/benchmarks.md`.

The page's first table has a row for each bar: its label, and then the geometric mean, the worst and the best query.
"""

import math
import re
import sys
from html import escape
from pathlib import Path

LABELS, WIDTH, ROW, TOP = 250, 860, 20, 30
TICKS = (0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 50, 100, 200)


def across(ratio: float) -> float:
    share = math.log(min(max(ratio, TICKS[0]), TICKS[-1]) / TICKS[0]) / math.log(TICKS[-1] / TICKS[0])
    return round(LABELS + share * (WIDTH - LABELS - 20), 1)


def drawn(page: str) -> str:
    rows = re.findall(r"^\| ([^|]+) \| \*\*([\d.]+)x\*\* \| ([\d.]+)x \| ([\d.]+)x \|", page, re.MULTILINE)
    height = TOP + ROW * len(rows) + 10
    parts = [f'<rect width="{WIDTH}" height="{height}" fill="white"/>']
    for tick in TICKS:
        x, color = across(tick), "#222" if tick == 1 else "#ddd"
        parts.append(f'<path d="M{x} {TOP - 8}V{height - 10}" stroke="{color}"/>')
        parts.append(f'<text x="{x}" y="16" text-anchor="middle">{tick}x</text>')
    for number, (label, *ratios) in enumerate(rows):
        (mean, worst, best), y = (across(float(ratio)) for ratio in ratios), TOP + ROW * number + ROW // 2
        color = "#1b6ca8" if float(ratios[0]) >= 1 else "#c4432b"
        parts.append(f'<text x="{LABELS - 12}" y="{y + 4}" text-anchor="end">{escape(label)}</text>')
        parts.append(f'<path d="M{worst} {y}H{best}" stroke="{color}" stroke-width="2"/>')
        parts.append(f'<circle cx="{mean}" cy="{y}" r="5" fill="{color}"/>')
    start = f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" font-family="sans-serif"'
    return "\n".join([f'{start} font-size="12">', *parts, "</svg>\n"])


if __name__ == "__main__":
    sys.stdout.write(drawn(Path(sys.argv[1]).read_text()))
