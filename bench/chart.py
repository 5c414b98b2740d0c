"""Draws the README's chart from the measurements that `dense.py --json` wrote."""

import argparse
import json
import math
from pathlib import Path
from xml.sax.saxutils import escape

from dense import PEERS

WIDTH, ROW, LEFT, TOP = 720, 24, 110, 34
DOUBLING = 90  # The axis is logarithmic, so that equal ratios look equal.


def draw(speedups: dict[str, tuple[float, str]]) -> str:
    height = TOP + ROW * len(speedups) + 24
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" font-family="sans-serif" '
        'font-size="13" fill="#222"><rect width="100%" height="100%" fill="white"/>',
        f'<text x="{LEFT}" y="20" font-weight="bold">A training step: times as fast as the best peer</text>',
    ]
    for power in range(6):
        x = LEFT + DOUBLING * power
        parts.append(f'<path d="M{x} {TOP}V{height - 22}" stroke="#ddd"/>')
        parts.append(f'<text x="{x}" y="{height - 7}" text-anchor="middle" fill="#666">{2**power}</text>')
    for row, (workload, (ratio, peer)) in enumerate(sorted(speedups.items(), key=lambda entry: entry[1])):
        y, end = TOP + ROW * row, LEFT + DOUBLING * math.log2(ratio)
        parts.append(f'<text x="{LEFT - 8}" y="{y + 16}" text-anchor="end">{escape(workload)}</text>')
        parts.append(f'<path d="M{LEFT} {y + 12}H{end:.0f}" stroke="#2f7d5b" stroke-width="16"/>')
        parts.append(f'<text x="{max(end, LEFT) + 6:.0f}" y="{y + 16}">{ratio:.1f} ({peer})</text>')
    return "\n".join([*parts, "</svg>\n"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measurements", type=Path)
    parser.add_argument("chart", type=Path)
    options = parser.parse_args()
    speedups = {}
    for workload, row in json.loads(options.measurements.read_text()).items():
        if row["suite"] == "workloads":
            step_us, peer = min((row[peer]["step_us"], peer) for peer in PEERS if peer in row)
            speedups[workload] = step_us / row["ramie"]["step_us"], peer
    options.chart.write_text(draw(speedups))


if __name__ == "__main__":
    main()
