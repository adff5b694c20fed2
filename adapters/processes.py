"""Tells a process that is slow from one that is stopped or deadlocked."""

import os


class ProcessActivity:
    """Watches one process. A deadline that asks it does not expire because the machine is busy."""

    def __init__(self, pid: int) -> None:
        self.pid = pid
        self._ticks = self._read()[1]

    def is_working(self, least_ticks: int = 1) -> bool:
        """Whether it is waiting for the CPU or the disk, or has used the CPU since last asked."""
        before, (states, self._ticks) = self._ticks, self._read()
        has_worked = self._ticks - before >= least_ticks
        return "T" not in states and (has_worked or any(s in states for s in "RDU"))

    def is_stopped(self) -> bool:
        return "T" in self._read()[0]

    def is_visible(self) -> bool:
        """False once it has ended, and for a process in another container."""
        return bool(self._read()[0])

    def _read(self) -> tuple[str, int]:
        """The state of each thread, and their CPU time where the system gives it."""
        if not os.path.isdir("/proc/self/task"):
            with os.popen(f"ps -o state= -p {self.pid:d}") as answer:
                return answer.read().strip()[:1], 0
        states, ticks = "", 0
        try:
            for thread in os.listdir(f"/proc/{self.pid}/task"):
                with open(f"/proc/{self.pid}/task/{thread}/stat", "rb") as file:
                    fields = file.read().rpartition(b")")[2].split()
                states += fields[0].decode()
                ticks += int(fields[11]) + int(fields[12])
        except (OSError, IndexError):
            pass  # the process or one of its threads has just ended
        return states, ticks
