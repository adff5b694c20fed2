"""What `list`, `export` and `import` cost a large store's service, and a `remember` beside them."""

import os
import shutil
import subprocess
import time
from itertools import islice

from . import large_store
from .harness import MODEL, RIFFLE, Figure, Report, family, main, peak_mb, scratch
from .recall_inputs import conversations
from .search_bench import CachedModel


def run_beside(place, *arguments):
    """Run a command. The longest wait of a `remember` meanwhile, and the command's peak MB."""
    job = subprocess.Popen([RIFFLE, *map(str, arguments)], env=place.env, stdout=subprocess.DEVNULL)
    longest = peak = 0
    while job.poll() is None:
        peak, longest = max(peak, peak_mb(job.pid)), max(longest, remembering(place))
    assert job.returncode == 0
    return longest, peak


def remembering(place):
    time.sleep(0.5)
    began = time.perf_counter()
    place.client.remember(f"Ticket {os.urandom(4).hex()}", project="waiting")
    return time.perf_counter() - began


def write_export(talks, size, path):
    """Another machine's memories, all of one project."""
    with scratch(model__name="none") as place:
        place.start()
        turns = islice(large_store.copies(talks), size)
        place.client.inject(turn | {"project": "imported"} for _, turn in turns)
        place.riffle("export", path)


def measure(options):
    talks, model = conversations(options), CachedModel(options.cache)
    size = 20_000 if options.quick else 1_000_000
    with scratch(model__name=MODEL) as place:
        with large_store.store_of(size, talks, model, options.cache) as original:
            spare = shutil.ignore_patterns("spare-link", "config.toml", "*.sock")
            shutil.copytree(
                original.client.home.root, place.client.home.root, ignore=spare, dirs_exist_ok=True
            )
        write_export(talks, size // 100, export := place.folder / "export.jsonl")
        pid = place.start()
        place.client.recall("a query over everything")
        place.client.status(wait=True)
        alone = max(remembering(place) for _ in range(20))
        jobs = {
            "`import`": run_beside(place, "import", export),
            "`list --limit 0`": run_beside(place, "list", "--limit", 0, "--json"),
            "`export`": run_beside(place, "export"),
        }
        service = sum(map(peak_mb, family(pid)))
    return Report(
        "Long jobs",
        f"""Each command runs on the store of {size:,} memories above, while a `remember` is sent
        every half second. The import adds {size // 100:,} memories. The service's memory is its
        peak resident size and its model's, after a query over everything and all three commands.
        The machine's load average was {os.getloadavg()[1]:.0f}.""",
        [
            *(
                Figure(
                    f"Longest `remember` during {name}",
                    wait,
                    "s",
                    at_most=0.5,
                    baseline=f"{alone:.2f} s with no job",
                )
                for name, (wait, _) in jobs.items()
            ),
            Figure("Peak memory of the service", service, "MB", at_most=500),
            *(
                Figure(f"Peak memory of {name} itself", peak, "MB", at_most=500)
                for name, (_, peak) in jobs.items()
            ),
        ],
    )


if __name__ == "__main__":
    main(measure)
