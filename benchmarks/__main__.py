"""Run the benchmarks, each in a process of its own, and write docs/benchmarks.md with its plots.

Naming some runs only those, and leaves the page's other sections as they are.
"""

import argparse
import json
import os
import platform
import re
import sqlite3
import subprocess
import sys
import tempfile
from pathlib import Path

from .harness import Figure, Plot, Report, Table
from .plots import draw

DOCS = Path(__file__).parents[1] / "docs"
PAGE = DOCS / "benchmarks.md"
BENCHMARKS = [
    "sessions",
    "long_session",
    "ingest",
    "watching",
    "memory_quality",
    "hooks",
    "mcp_start",
    "recall_notes",
    "recall_locomo",
    "recall_developer",
    "recall_scale",
    "large_jobs",
    "first_import",
    "rules",
    "recurrence",
    "learning",
    "triage",
    "page",
    "redaction",
    "forgetting",
    "sync",
    "recall_team",
    "chaos",
    "soak",
    "refusals",
]
NEED_REPOSITORIES = {"sessions", "sync", "recall_team", "recall_notes", "first_import"}
NEED_DATA = {
    "sessions",
    "large_jobs",
    "recall_notes",
    "recall_locomo",
    "recall_scale",
    "rules",
    "recurrence",
}

INTRODUCTION = """\
# Benchmarks

`make benchmarks DATA=FOLDER` measures everything here and writes this page. It needs Linux.
`ONLY="NAME…"` measures some sections again, and `python -m benchmarks.NAME --quick` tries one at a
small size. `FOLDER` holds three public data sets, which people labelled and which
are not part of Riffle:

- `locomo-first5.json`: the first five conversations of LoCoMo (Maharana et al., 2024), from
  snap-research/LoCoMo. CC BY-NC 4.0.
- `stsb-en-dev.csv`: the dev split of the STS Benchmark (Cer et al., 2017), from
  PhilipMay/stsb-multi-mt. Its scores are CC BY-SA 4.0.
- `SICK_train.txt`: the training split of SICK (Marelli et al., 2014), from brmson/dataset-sts.
  CC BY-NC-SA 3.0.

`REPOSITORIES=FOLDER` gives the search benchmarks their notes, commits and sessions. It holds a full
clone of each of these as `OWNER+NAME/repo`: jwworth/til, thoughtbot/til, simonw/til,
charliegerard/dev-notes, encode/httpx, entireio/cli, FSM1/cipher-box and rommeld/leeson.
The two benchmarks of sync also need those that `benchmarks/team_inputs.py` lists, and a PostgreSQL
with pgvector on the `PATH`. The replay of real sessions needs those of its table, and their labels
in the data folder, in the form that `benchmarks/sessions/corpus.py` describes.

Measured on {machine}.
"""


def machine():
    name = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return (
        f"{os.cpu_count()} cores ({name[1] if name else platform.machine()}), Linux, "
        f"Python {platform.python_version()} and SQLite {sqlite3.sqlite_version}"
    )


def measured(name, arguments):
    with tempfile.TemporaryDirectory() as folder:
        saved = Path(folder, "report.json")
        command = [sys.executable, "-m", f"benchmarks.{name}", "--save", saved, *arguments]
        subprocess.run(command, cwd=DOCS.parent, check=True)
        fields = json.loads(saved.read_text())
    parts = {"figures": Figure, "tables": Table, "plots": Plot}
    return Report(
        **fields | {key: [kind(**one) for one in fields[key]] for key, kind in parts.items()}
    )


def section(name, report):
    (DOCS / "plots").mkdir(exist_ok=True)
    images = []
    for number, plot in enumerate(report.plots, 1):
        draw(plot, DOCS / f"plots/{name}-{number}.png")
        images.append(f"![{plot.title}](plots/{name}-{number}.png)")
    return "\n\n".join([report.markdown(), *images]) + "\n"


def write_section(name, text):
    parts = re.split(r"\n<!-- (\w+) -->\n", PAGE.read_text() if PAGE.exists() else "")
    sections = dict(zip(parts[1::2], parts[2::2], strict=True)) | {name: text}
    body = "".join(f"\n<!-- {one} -->\n{sections[one]}" for one in BENCHMARKS if one in sections)
    PAGE.write_text(INTRODUCTION.format(machine=machine()) + body)


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(BENCHMARKS))
    parser.add_argument("--data", type=Path, help="the folder with the public data sets")
    parser.add_argument("--repositories", type=Path, help="clones, each as OWNER+NAME/repo")
    options = parser.parse_args()
    folders = {"data": NEED_DATA, "repositories": NEED_REPOSITORIES}
    given = {flag: folder.resolve() for flag in folders if (folder := getattr(options, flag))}
    if unknown := set(options.names) - set(BENCHMARKS):
        parser.error(f"no benchmark is named {', '.join(unknown)}")
    failed = []
    for name in options.names or BENCHMARKS:
        if lacking := [flag for flag in folders if name in folders[flag] and flag not in given]:
            print(f"Skipped {name}, which needs --{lacking[0]}.", file=sys.stderr)
            continue
        try:
            report = measured(name, [f"--{flag}={folder}" for flag, folder in given.items()])
        except subprocess.CalledProcessError:
            failed.append(name)
        else:
            write_section(name, section(name, report))
    return f"These did not finish: {', '.join(failed)}" if failed else 0


if __name__ == "__main__":
    sys.exit(main())
