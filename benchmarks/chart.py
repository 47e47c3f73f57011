"""Draws the speed-ups in the JSON of benchmarks.run: python -m benchmarks.chart RUN.json OUT.png"""

import json
import sys
from pathlib import Path
from statistics import geometric_mean

import matplotlib.pyplot as plt

BASELINES = {
    "stridewise": ("NumPy {numpy}", "#1f6fb2"),
    "best peer": ("the fastest peer of each case", "#e08a1e"),
}
TICKS = [0.5, 1, 2, 5, 10, 20, 50, 100, 200]


def draw(source: Path, target: Path) -> None:
    run = json.loads(source.read_text())
    families = list(dict.fromkeys(row["family"] for row in run["rows"]))
    figure, axes = plt.subplots(figsize=(8, 3.8), layout="constrained")
    for shift, (column, (name, colour)) in zip((-0.19, 0.19), BASELINES.items(), strict=True):
        for place, family in enumerate(families):
            ratios = [row["ratios"][column] for row in run["rows"] if row["family"] == family]
            mean, label = geometric_mean(ratios), None if place else f"over {name.format(**run)}"
            axes.barh(place + shift, mean - 1, 0.34, left=1, color=colour, alpha=0.45, label=label)
            axes.plot(ratios, [place + shift] * len(ratios), ".", color=colour, markersize=5)
            axes.text(
                1.01,
                place + shift,
                f"{mean:.1f}x",
                color=colour,
                va="center",
                transform=axes.get_yaxis_transform(),
            )
    axes.set_xscale("log")
    axes.set_xticks(TICKS, [f"{tick}x" for tick in TICKS])
    axes.set_yticks(range(len(families)), families)
    axes.set(xlabel=f"Speed-up on {run['threads']} threads. Dots: cases. Bars: geometric means.")
    axes.minorticks_off()
    axes.invert_yaxis()
    axes.axvline(1, color="black", linewidth=0.8)
    axes.spines[["top", "right", "left"]].set_visible(False)
    figure.legend(loc="outside upper center", ncols=2, frameon=False)
    figure.savefig(target, dpi=110)


if __name__ == "__main__":
    draw(Path(sys.argv[1]), Path(sys.argv[2]))
