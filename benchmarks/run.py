"""Times the table of cases beside NumPy and its peers: python -m benchmarks.run --help"""

import argparse
import json
import re
import sys
from contextlib import ExitStack
from pathlib import Path
from statistics import geometric_mean, median
from typing import Any

import numpy as np
import stridewise as sw
from tqdm import tqdm

from benchmarks.cases import Case
from benchmarks.families import MODULES, family_of
from benchmarks.libraries import PEERS
from benchmarks.limits import least_seconds
from benchmarks.worker import Worker

Row = dict[str, Any]

SETTINGS = ["stridewise", "1 thread", "no reuse", "out="]
RIVALS = ["NumPy", *PEERS]
# From here up, arrays are far beyond the cache, and memory sets the limit.
LEAST_LIMITED_BYTES = 64_000_000


def is_limited(row: Row) -> bool:
    streams = row["family"] in ("copies", "arithmetic", "sums, gradients")
    return streams and max(row["read"], row["written"]) >= LEAST_LIMITED_BYTES


def time_all(columns: dict[str, str], cases: list[Case], budget: float) -> list[Row]:
    """Each column has a process. They take turns at each case, to share the machine's moods."""
    rows: list[Row] = [{"case": str(case), "family": family_of(case)} for case in cases]
    with ExitStack() as stack:
        workers = {}
        for column, python in columns.items():
            workers[column] = stack.enter_context(Worker(python, column, budget))
            workers[column].ask(cases[0])  # so that none is still starting while another is timed
        for case, row in zip(tqdm(cases, leave=False, disable=None), rows, strict=True):
            for column, worker in workers.items():
                if column != "limits" or is_limited(row):
                    row |= worker.ask(case)
    return rows


def ratios(row: Row, has_peers: bool) -> dict[str, float]:
    found = {name: row["NumPy"] / row[name] for name in SETTINGS if name in row and name != "out="}
    if "out=" in row:
        found["out="] = row.get("NumPy, out=", row["NumPy"]) / row["out="]
    if has_peers:
        found["best peer"] = min(row[name] for name in RIVALS if name in row) / row["stridewise"]
    for name in ("stridewise", "no reuse", "out="):
        if "limits" in row and name in row:
            least = least_seconds(row["limits"], row["read"], row["written"], name == "no reuse")
            found[f"limit: {name}"] = least / row[name]
    return found


def report(rows: list[Row]) -> None:
    names = [
        name for name in (*SETTINGS, "best peer") if any(name in row["ratios"] for row in rows)
    ]
    print(f"{'':64}{'ms':>10}{'NumPy ms':>10}", *(f"{name:>10}" for name in names), sep="", end="")
    print("  share of the limit (default, no reuse, out=)")
    for family in dict.fromkeys(row["family"] for row in rows):
        members = [row for row in rows if row["family"] == family]
        for row in members:
            found = row["ratios"]
            cells = [f"{found[name]:9.2f}x" if name in found else " " * 10 for name in names]
            shares = [f"{share:.0%}" for name, share in found.items() if name.startswith("limit")]
            best = (
                min(RIVALS, key=lambda name: row.get(name, np.inf)) if "best peer" in found else ""
            )
            times = f"{row['stridewise'] * 1e3:10.4g}{row['NumPy'] * 1e3:10.4g}"
            print(f"{row['case']:64.63}{times}{''.join(cells)} ", best, *shares)
        columns = [
            [row["ratios"][name] for row in members if name in row["ratios"]] for name in names
        ]
        for title, average in (("geometric mean", geometric_mean), ("median", median)):
            cells = [f"{average(column):9.2f}x" if column else " " * 10 for column in columns]
            print(f"{family + ': ' + title:84}{''.join(cells)}")
        print()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--table", nargs="+", choices=["main", "others"], default=["main"])
    parser.add_argument("--module", nargs="+", choices=MODULES, default=MODULES)
    parser.add_argument(
        "--match", default="", help="only the cases whose description or family matches"
    )
    parser.add_argument("--only-peers", nargs="+", choices=PEERS, default=PEERS, metavar="NAME")
    parser.add_argument("--peers", metavar="PYTHON", help="an interpreter with " + ", ".join(PEERS))
    parser.add_argument("--quick", action="store_true", help="only the defaults, and no limits")
    parser.add_argument("--seconds", type=float, default=0.3, help="for each measurement")
    parser.add_argument("--json", type=Path, help="write all times here too")
    options = parser.parse_args()
    cases = [
        case
        for table in options.table
        for module in options.module
        for case in getattr(MODULES[module], table.upper())
        if re.search(options.match, f"{family_of(case)} {case}")
    ]
    sw.show_config()
    columns = dict.fromkeys(["NumPy", "stridewise"], sys.executable)
    if not options.quick:
        columns |= dict.fromkeys(["limits", *SETTINGS, "NumPy, out="], sys.executable)
    if options.peers:
        columns |= {
            peer: sys.executable if peer.startswith("NumPy") else options.peers
            for peer in options.only_peers
        }
    rows = time_all(columns, cases, options.seconds)
    for row in rows:
        row["ratios"] = ratios(row, bool(options.peers))
    report(rows)
    limits = [row["limits"] for row in rows if "limits" in row]
    for name in limits[0] if limits else ():
        speeds = [each[name] for each in limits]
        print(f"limit to {name}: {min(speeds):.0f} to {max(speeds):.0f} GB/s")
    if options.json:
        facts = {"numpy": np.__version__, "threads": sw.get_num_threads()}
        options.json.write_text(json.dumps({**facts, "rows": rows}, indent=1))


if __name__ == "__main__":
    main()
