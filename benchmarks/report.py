"""Results as Markdown tables."""

import statistics
from dataclasses import dataclass, field
from typing import TypeAlias

Seconds: TypeAlias = dict[str, dict[str, list[float]]]
"""Each run's time, by query and engine."""


@dataclass
class Report:
    title: str
    header: list[str]
    rows: list[list[str]] = field(default_factory=list)
    seconds: Seconds = field(default_factory=dict)
    faults: list[str] = field(default_factory=list)
    """Failures and wrong answers. Neither has a time."""

    def markdown(self) -> str:
        table = [self.header, ["---", *["---:"] * (len(self.header) - 1)], *self.rows]
        lines = [f"### {self.title}", "", *(f"| {' | '.join(row)} |" for row in table), ""]
        return "\n".join(lines + [f"- **Fault:** {' '.join(fault.split())[:400]}\n" for fault in self.faults])


def milliseconds(runs: list[float] | None) -> str:
    return f"{statistics.median(runs) * 1000:,.1f}" if runs else "-"


def comparison(title: str, engines: list[str], seconds: Seconds, faults: list[str]) -> Report:
    """Medians in milliseconds, and how many times as fast the first engine is as the fastest of the others."""
    first, *others = engines
    report = Report(f"{title} (ms)", ["query", *engines, "speed-up"], seconds=seconds, faults=faults)
    ratios = []
    for query, runs in seconds.items():
        rivals = [statistics.median(runs[engine]) for engine in others if engine in runs]
        ratio = min(rivals) / statistics.median(runs[first]) if rivals and first in runs else None
        ratios += [ratio] if ratio else []
        times = [milliseconds(runs.get(engine)) for engine in engines]
        report.rows.append([query, *times, f"{ratio:.2f}x" if ratio else "-"])
    if len(ratios) > 1:
        label = "geometric mean" + ("" if len(ratios) == len(seconds) else f" of {len(ratios)}")
        report.rows.append([f"**{label}**", *[""] * len(engines), f"**{statistics.geometric_mean(ratios):.2f}x**"])
    return report
