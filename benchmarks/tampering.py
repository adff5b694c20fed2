"""Part of the chaos benchmark: what people, cleaning tools and git do to a running service."""

import itertools
import os
import shutil
import signal
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from riffle.client import RiffleError

from .harness import MODEL, RIFFLE, family, scratch
from .kills import audit_events, one_life, statement

DELETIONS = ("riffle.db", "riffle.db-wal", "riffle.db*", "riffle.sock")


def delete(riffle, pattern):
    for file in Path(riffle.client.home.root).glob(pattern):
        file.unlink(missing_ok=True)


def replace_database(riffle):
    other = Path(riffle.client.home.root, "other")
    other.write_bytes(b"another file")
    other.replace(riffle.client.home.database)


def is_told(riffle):
    return "database" in riffle.riffle("insights").stdout.decode()


def tampered_under_load(rounds):
    """Returns what was acknowledged, lost or doubled, and whether `insights` tells of it."""
    acknowledged, is_over, flowing = [], threading.Event(), threading.Event()

    def send():
        for first in itertools.count(0, 20):
            while not is_over.is_set():
                with suppress(RiffleError):
                    outcomes = riffle.client.inject(map(statement, range(first, first + 20)))
                    acknowledged.extend(outcome["event"] for outcome in outcomes)
                    flowing.set()
                    break
                time.sleep(0.02)
            if is_over.is_set():
                return

    def wait_for_two_batches():
        for _ in range(2):
            flowing.clear()
            assert flowing.wait(120), "the service did not recover"

    with scratch(model__name="none") as riffle, ThreadPoolExecutor() as pool:
        sender = pool.submit(send)
        try:
            for pattern in (*DELETIONS, None) * rounds:
                with one_life(riffle):  # its kill shows what was only in an unlinked file
                    wait_for_two_batches()
                    delete(riffle, pattern) if pattern else replace_database(riffle)
                    wait_for_two_batches()
        finally:
            is_over.set()
        sender.result()
        riffle.start()
        return len(acknowledged), sum(audit_events(riffle, acknowledged)), is_told(riffle)


def deleted_between_runs():
    """What is lost, of which half is in no backup, and whether `doctor` and `insights` tell."""
    with scratch(model__name="none") as riffle:
        for first in (0, 100):
            riffle.start()
            riffle.client.inject(map(statement, range(first, first + 100)))
            riffle.stop()
        delete(riffle, "riffle.db*")
        is_found = riffle.riffle("doctor", check=False).returncode == 1
        riffle.start()
        lost = sum(audit_events(riffle, (f"e{n}" for n in range(200))))
        return lost, is_found and is_told(riffle)


def deleted_home():
    """The old service's memories in the new home, and the seconds until that service is gone."""
    with scratch(model__name="none") as riffle:
        old = riffle.start()
        riffle.client.inject(map(statement, range(100)))
        shutil.rmtree(riffle.client.home.root)
        began = time.perf_counter()
        riffle.riffle("remember", "A fresh start")
        while is_running(old) and time.perf_counter() < began + 60:
            time.sleep(0.05)
        seconds = time.perf_counter() - began
        files = (path for path in Path(riffle.client.home.root).rglob("*") if path.is_file())
        return sum(b"Statement 1" in file.read_bytes() for file in files), seconds


def read_only_for_a_run():
    """Whether storing is refused with the cause, and then works with no restart by hand."""
    # Root would write to the file whatever its mode.
    unprivileged = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    with scratch(model__name="none") as riffle:
        command = [*unprivileged, RIFFLE, "remember", "Anything"]
        remember = partial(subprocess.run, command, env=riffle.env, capture_output=True)
        remember(check=True)
        riffle.stop()
        os.chmod(riffle.client.home.database, 0o400)
        is_named = b"read-only" in remember().stderr
        os.chmod(riffle.client.home.database, 0o600)
        return is_named and not remember().returncode


def is_running(pid):
    try:
        return " Z " not in Path(f"/proc/{pid}/stat").read_text()
    except OSError:
        return False


@contextmanager
def frozen(pid):
    os.kill(pid, signal.SIGSTOP)
    try:
        yield
    finally:
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGCONT)


def frozen_service():
    """The seconds until each command says who is not answering."""
    seconds = {}
    with scratch(model__name="none") as riffle, frozen(pid := riffle.start()):
        for command in (["status"], ["doctor"], ["remember", "Anything"]):
            began = time.perf_counter()
            done = riffle.riffle(*command, check=False)
            is_named = f"(pid {pid}) is not answering".encode() in done.stdout + done.stderr
            seconds[command[0]] = time.perf_counter() - began if is_named else float("inf")
    return seconds


def frozen_model():
    """The seconds until a question that shares no word with its answer is answered again."""
    with scratch(model__name=MODEL) as riffle:
        pid = riffle.start()
        riffle.client.remember("Deploys go out on Tuesdays")
        riffle.client.status(wait=True)
        with frozen(family(pid)[1]):
            began = time.perf_counter()
            while time.perf_counter() < began + 120:
                if riffle.client.recall("when do we ship to production")["hits"]:
                    return time.perf_counter() - began
                time.sleep(0.2)
    return float("inf")


def work_of_git(files):
    """The `change` memories from a checkout, a rebase, a pull and a stash, and from one edit."""
    with scratch(model__name="none") as riffle:
        (folder := riffle.user_home / "shop").mkdir()

        def git(*arguments):
            who = ["-c", "user.name=a", "-c", "user.email=a@example.invalid"]
            command = ["git", *who, "-C", folder, *arguments]
            subprocess.run(command, env=riffle.env, check=True, capture_output=True)

        def commit(branch, numbers):
            git("checkout", "-B", branch)
            for number in numbers:
                (path := folder / f"part{number % 50}/file{number}.py").parent.mkdir(exist_ok=True)
                path.write_text(f"total_{number} = '{branch}'\n")
            git("add", "-A")
            git("commit", "-m", branch)

        def changes():
            time.sleep(1)
            riffle.client.status(wait=True)
            return len(riffle.client.list(kind="change", limit=0)["memories"])

        git("init")
        commit("base", range(files))
        commit("other", range(files))
        git("checkout", "base")
        commit("trunk", range(files, files + 100))
        (folder / "part0/file0.py").write_text("stashed = True\n")
        riffle.start(folder)
        changes()
        git("stash")
        for step in ("checkout other", "rebase trunk", "checkout trunk", "pull . other"):
            git(*step.split())
            changes()
        by_git = changes()
        (folder / "part1/file1.py").write_text("edited = True\n")
        return by_git, changes() - by_git
