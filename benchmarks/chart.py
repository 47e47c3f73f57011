"""Draws the speed-ups: python -m benchmarks.chart RUN.json PROGRAMS.json OUT.png

The first file comes from benchmarks.run, and the second from benchmarks.programs.
"""

import json
import sys
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import matplotlib.pyplot as plt

BLUE, ORANGE = "#1f6fb2", "#e08a1e"
TICKS = [0.5, 1, 2, 5, 10, 20, 50, 100, 200]
# How far the two bars of a family lie from its label.
SHIFT = 0.19


def draw_bar(axes: Any, place: float, ratios: list[float], colour: str, label: str | None) -> None:
    mean = geometric_mean(ratios)
    axes.barh(place, mean - 1, 0.34, left=1, color=colour, alpha=0.45, label=label)
    axes.plot(ratios, [place] * len(ratios), ".", color=colour, markersize=5)
    at_the_edge = axes.get_yaxis_transform()
    axes.text(1.01, place, f"{mean:.1f}x", color=colour, va="center", transform=at_the_edge)


def draw(kernels: Path, programs: Path, target: Path) -> None:
    run = json.loads(kernels.read_text())
    families = list(dict.fromkeys(row["family"] for row in run["rows"]))
    baselines = [
        ("stridewise", -SHIFT, BLUE, f"over NumPy {run['numpy']}"),
        ("best peer", SHIFT, ORANGE, "over the fastest peer of each case"),
    ]
    figure, axes = plt.subplots(figsize=(9, 1.5 + 0.42 * len(families)), layout="constrained")
    for column, shift, colour, label in baselines:
        for place, family in enumerate(families):
            ratios = [row["ratios"][column] for row in run["rows"] if row["family"] == family]
            draw_bar(axes, place + shift, ratios, colour, None if place else label)
    draw_bar(axes, len(families), list(json.loads(programs.read_text()).values()), BLUE, None)
    axes.set_xscale("log")
    axes.set_xticks(TICKS, [f"{tick}x" for tick in TICKS])
    axes.set_yticks(range(len(families) + 1), [*families, "library calls under the switch"])
    axes.set(xlabel=f"Speed-up on {run['threads']} threads. Dots: cases. Bars: geometric means.")
    axes.minorticks_off()
    axes.invert_yaxis()
    axes.axvline(1, color="black", linewidth=0.8)
    axes.spines[["top", "right", "left"]].set_visible(False)
    figure.legend(loc="outside upper center", ncols=2, frameon=False)
    figure.savefig(target, dpi=100)


if __name__ == "__main__":
    draw(*map(Path, sys.argv[1:]))
