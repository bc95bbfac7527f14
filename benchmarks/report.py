"""Markdown tables, with a verdict beside each target."""

import contextlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from benchmarks.measure import CommandError, Cost

MISSED = "**missed**"


def at_least(value: float, target: float, style: str = "{:.2f}") -> list[str]:
    """Three cells: the figure, its target and the verdict."""
    return [style.format(value), f"≥ {style.format(target)}", "met" if value >= target else MISSED]


def at_most(value: float, target: float, style: str = "{:.2f}") -> list[str]:
    return [style.format(value), f"≤ {style.format(target)}", "met" if value <= target else MISSED]


def speedup(theirs: Cost, ours: Cost, target: float) -> list[str]:
    return at_least(theirs.seconds / ours.seconds, target, "{:.1f}x")


def spent(cost: Cost) -> str:
    return f"{cost.seconds:.3g} s ({cost.cpu_seconds:.3g} s CPU), {cost.megabytes:.0f} MB"


@dataclass
class Report:
    """One section's text, printed as it grows, and the speed-ups that the chart shows."""

    parts: list[str] = field(default_factory=list)
    headlines: dict[str, float] = field(default_factory=dict)
    failed: bool = False

    def say(self, text: str) -> None:
        print(text, end="\n\n", flush=True)
        self.parts.append(text)

    def table(self, title: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
        lines = [header, ["---"] * len(header), *rows]
        padded = ([*line, *[""] * (len(header) - len(line))] for line in lines)
        self.say(f"### {title}\n\n" + "\n".join(f"| {' | '.join(line)} |" for line in padded))

    @contextlib.contextmanager
    def surviving(self, what: str) -> Iterator[None]:
        """Report a command that fails, and let the other measurements go on."""
        try:
            yield
        except CommandError as error:
            self.failed = True
            self.say(f"**{what} failed:** {error}")
