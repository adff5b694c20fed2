"""Fuzz each target with atheris, in a process of its own: run.py SECONDS [TARGET]...

An input that crashes, takes 5 s or needs 1 GB is saved under build/fuzz/, and the exit status is 1.
"""

import subprocess
import sys
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["riffle"]):
    from test_parsers import TARGETS, cases_of

FOLDER = Path(__file__).parents[2] / "build/fuzz"
CAPS = ["-timeout=5", "-rss_limit_mb=1024", "-max_len=16384"]


def fuzz(name, seconds):
    (corpus := FOLDER / name).mkdir(parents=True, exist_ok=True)
    for number, case in enumerate(cases_of(name)):
        (corpus / f"seed-{number}").write_bytes(case)
    options = [f"-max_total_time={seconds}", f"-artifact_prefix={corpus}-", "-verbosity=0"]
    atheris.Setup([name, str(corpus), "-print_final_stats=1", *CAPS, *options], TARGETS[name])
    atheris.Fuzz()  # it never returns


def main(seconds, *names):
    if len(names) == 1:
        fuzz(names[0], seconds)
    runs = {
        name: subprocess.call([sys.executable, __file__, seconds, name])
        for name in names or TARGETS
    }
    failed = [name for name, status in runs.items() if status]
    return f"Found faults in: {', '.join(failed)}" if failed else 0


sys.exit(main(*sys.argv[1:]))
