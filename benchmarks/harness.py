"""What every benchmark shares: its options, its report, and a real service in a scratch home."""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path

from riffle.client import Client
from riffle.interfaces.cli.lifecycle import stop_service

RIFFLE = str(Path(sys.executable).with_name("riffle"))
MODEL = "Xenova/all-MiniLM-L6-v2"

# Scratch homes share the usual model cache, so that the model is downloaded once.
os.environ.setdefault("HF_HOME", str(Path.home() / ".cache/huggingface"))


@dataclass
class Figure:
    """One measured number. `baseline` names a plainer way, with its figure from the same run."""

    name: str
    value: float
    unit: str = ""
    at_least: float | None = None
    at_most: float | None = None
    baseline: str = ""

    @property
    def is_met(self):
        return (self.at_least is None or self.value >= self.at_least) and (
            self.at_most is None or self.value <= self.at_most
        )


@dataclass
class Table:
    title: str
    headings: list[str]
    rows: list[list]


@dataclass
class Plot:
    """Lines over numeric `x`, or groups of bars where `x` holds names."""

    title: str
    x_label: str
    y_label: str
    x: list
    series: dict[str, list[float]]


@dataclass
class Report:
    title: str
    method: str
    figures: list[Figure]
    tables: list[Table] = field(default_factory=list)
    plots: list[Plot] = field(default_factory=list)

    def markdown(self):
        figures = Table(
            "",
            ["Figure", "Measured", "Target", "Baseline"],
            [
                [f.name, f"{number(f.value)} {f.unit}".strip(), _target(f), f.baseline]
                for f in self.figures
            ],
        )
        method = " ".join(self.method.split())
        return "\n\n".join([f"## {self.title}", method, *map(_markdown, [figures, *self.tables])])


def number(value):
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
    return f"{value:,}" if isinstance(value, int) else str(value)


def percentile(values, share):
    ordered = sorted(values)
    return ordered[min(len(ordered) - 1, int(len(ordered) * share))]


def options(arguments=None):
    parser = argparse.ArgumentParser()
    parser.add_argument("--data", type=Path, help="the folder with the public data sets")
    parser.add_argument("--repositories", type=Path, help="clones, each as OWNER+NAME/repo")
    parser.add_argument("--cache", type=Path, help="keep vectors and large stores here")
    parser.add_argument("--quick", action="store_true", help="small sizes, to try it out")
    parser.add_argument("--save", type=Path, help="also write the report here, as JSON")
    return parser.parse_args(arguments)


def main(measure):
    """Run one benchmark: `measure(options)` returns its `Report`."""
    chosen = options()
    report = measure(chosen)
    print(report.markdown())
    if chosen.save:
        chosen.save.write_text(json.dumps(asdict(report)))


class Scratch:
    """A throwaway user's home, and the Riffle in it."""

    def __init__(self, folder, settings):
        self.folder = folder
        self.user_home = folder / "home"
        self.user_home.mkdir(parents=True, exist_ok=True)
        self.client = Client(folder / "riffle")
        inherited = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(("RIFFLE_", "XDG_", "CLAUDE_", "CODEX_", "CURSOR_"))
        }
        self.env = inherited | {"HOME": str(self.user_home), "RIFFLE_HOME": self.client.home.root}
        self.env |= {f"RIFFLE_{name.upper()}": str(value) for name, value in settings.items()}
        # A client must never start a service with this process's own environment.
        self.client.home.create()
        Path(self.client.home.config).write_text("[service]\nautostart = false\n")
        self.env.setdefault("RIFFLE_SERVICE__AUTOSTART", "true")

    def riffle(self, *arguments, check=True, **how):
        command = [RIFFLE, *map(str, arguments)]
        return subprocess.run(command, env=self.env, capture_output=True, check=check, **how)

    def start(self, *arguments):
        """Start the service with the arguments of `riffle start`, and return its process id."""
        self.riffle("start", *arguments)
        return self.client.status()["pid"]

    def stop(self):
        stop_service(self.client.home)


@contextmanager
def scratch(**settings):
    """Settings are named as in the environment: `scratch(model__name="none")`."""
    with tempfile.TemporaryDirectory(prefix="riffle-") as folder:
        made = Scratch(Path(folder).resolve(), settings)
        try:
            yield made
        finally:
            made.stop()


def family(pid):
    """A process and its children. Linux only, like the measures below."""
    found = [pid]
    for stat in Path("/proc").glob("[0-9]*/stat"):
        try:
            if int(stat.read_text().rpartition(")")[2].split()[1]) == pid:
                found.append(int(stat.parent.name))
        except OSError:
            continue
    return found


def resident_mb(pid):
    pages = sum(int(Path(f"/proc/{p}/statm").read_text().split()[1]) for p in family(pid))
    return pages * os.sysconf("SC_PAGE_SIZE") / 1e6


def peak_mb(pid):
    """The most that one process has had resident, mapped files included."""
    _, found, rest = Path(f"/proc/{pid}/status").read_text().partition("VmHWM:")
    return int(rest.split()[0]) / 1000 if found else 0


def cpu_seconds(pid):
    """Ended threads included, to the nanosecond: Linux gives every process a CPU clock."""
    return sum(time.clock_gettime((~p << 3) | 2) for p in family(pid))


def median_seconds(commands, env, runs):
    """The median wall time of each (arguments, input), taken in turns so that noise is shared."""
    times = [[] for _ in commands]
    for _ in range(runs):
        for taken, (arguments, given) in zip(times, commands, strict=True):
            start = time.perf_counter()
            subprocess.run(arguments, input=given, env=env, capture_output=True, check=True)
            taken.append(time.perf_counter() - start)
    return [statistics.median(taken) for taken in times]


def _target(figure):
    bounds = [
        f"{sign} {number(bound)}"
        for sign, bound in (("≥", figure.at_least), ("≤", figure.at_most))
        if bound is not None
    ]
    return ", ".join(bounds) + ("" if figure.is_met else " **missed**")


def _markdown(table):
    rows = [table.headings, ["---"] * len(table.headings), *table.rows]
    lines = [
        "| " + " | ".join(number(cell).replace("|", "\\|") for cell in row) + " |" for row in rows
    ]
    return "\n".join([f"{table.title}:\n", *lines] if table.title else lines)
