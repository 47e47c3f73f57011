"""Tallies the calls that pass through the switch, for `python -m stridewise --report`."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field


@dataclass
class Tally:
    served: int = 0
    served_seconds: float = 0
    reasons: Counter[str] = field(default_factory=Counter)
    passed_seconds: float = 0


class Report:
    def __init__(self) -> None:
        self.tallies: defaultdict[str, Tally] = defaultdict(Tally)

    def record(self, name: str, reason: str | None, seconds: float) -> None:
        tally = self.tallies[name]
        if reason is None:
            tally.served += 1
            tally.served_seconds += seconds
        else:
            tally.reasons[reason] += 1
            tally.passed_seconds += seconds

    def __str__(self) -> str:
        """A table, with the function that took longest first."""
        row = "{:22}{:>9}{:>10}{:>11}{:>10}  {}".format
        lines = [row("stridewise", "served", "ms", "passed on", "ms", "commonest reason")]
        by_time = sorted(
            self.tallies.items(), key=lambda item: -item[1].served_seconds - item[1].passed_seconds
        )
        for name, tally in by_time:
            served = tally.served, f"{tally.served_seconds * 1e3:.1f}"
            passed = tally.reasons.total(), f"{tally.passed_seconds * 1e3:.1f}"
            reason = max(tally.reasons, key=tally.reasons.__getitem__, default="")
            lines.append(row(name, *served, *passed, reason).rstrip())
        return "\n".join(lines)
