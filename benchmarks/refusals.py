"""Input past each limit is refused quickly and in little memory, and redaction stays linear."""

import json
import re
import time
from pathlib import Path

from riffle.domain.text.redaction import redact

from .harness import Figure, Report, Table, main, scratch

MEGABYTE = 1024 * 1024
# Each repeats the start of something that redaction looks for, and never finishes it.
HOSTILE = [
    *("a", "sk-", "eyJ", "eyJaaaaaaaaa.", "://a:", "://a:b", "password", "password=", "password: "),
    *('token="', "--", "--token ", "mysql ", "curl -u ", " login ", "<private>", "bearer "),
    *("-----BEGIN PRIVATE" + " KEY", "cookie: a=b; ", "password is ", "machine a login ", "key_"),
    *(
        "-",
        " -p",
        "a1",
        "aB",
        "key a1b2c3d4e5 ",
        "login x1y2z3w4 ",
        "pass\\\n",
        "token:\n",
        "a:b1@",
    ),
    *("kind: Secret\ndata:\n  a: b\n", "curl \\\n", "password for a ", "http ", "| a1B2c3D4e5 "),
]


def seconds_for(text):
    start = time.process_time()
    redact(text)
    return time.process_time() - start


def peak_mb(pid):
    return int(re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1000


def measure(options):
    size = MEGABYTE // (16 if options.quick else 4)
    times = {
        unit: [seconds_for(unit * (n * size // len(unit))) for n in (1, 4)] for unit in HOSTILE
    }
    worst_growth = max(large / small for small, large in times.values() if small > 0.005)
    slowest = max(times, key=lambda unit: times[unit][1])
    prose = "Deploys go out on Tuesdays, once the replica has caught up. "
    ordinary = seconds_for(prose * (4 * size // len(prose)))

    oversized = {
        "A statement of 2 MB": json.dumps({"type": "statement", "text": "x" * 2 * MEGABYTE}),
        "A line of 300 MB": "x" * (20 if options.quick else 300) * MEGABYTE,
        "Nesting a million deep": "[" * 1_000_000,
    }
    rows = []
    with scratch(model__name="none") as riffle:
        pid = riffle.start()
        riffle.client.status(wait=True)
        before = peak_mb(pid)
        for name, line in oversized.items():
            (file := riffle.folder / "line").write_text(line)
            start = time.perf_counter()
            outcome = json.loads(riffle.riffle("inject", file, check=False).stdout)
            rows.append([name, outcome["reason"], time.perf_counter() - start])
        growth = peak_mb(pid) - before
    return Report(
        "Refusals and redaction",
        f"""Each oversized line goes through `riffle inject`, timed as a whole process. Redaction is
        timed on {len(HOSTILE)} hostile texts at two sizes, the second four times the first.""",
        [
            Figure("Slowest refusal", max(row[2] for row in rows), "s", at_most=3),
            Figure("Growth of the service's peak memory", growth, "MB", at_most=100),
            Figure(
                "Worst growth of redaction time, for 4 times the input",
                worst_growth,
                "×",
                at_most=6,
                baseline="linear: 4, quadratic: 16",
            ),
            Figure(
                f"Slowest redaction (`{slowest}` repeated)",
                times[slowest][1] / (4 * size / MEGABYTE),
                "s/MB",
                baseline=f"prose: {ordinary / (4 * size / MEGABYTE):.2g} s/MB",
            ),
        ],
        [Table("Refusals", ["Input", "Reason", "Seconds"], rows)],
    )


if __name__ == "__main__":
    main(measure)
