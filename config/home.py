"""Where Riffle keeps its things. Hooks import this, so it uses `os` and plain strings."""

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

SOCKET = "riffle.sock"
MCP_SOCKET = "mcp.sock"
_LONGEST_ADDRESS = 100  # sun_path holds 108 bytes on Linux and 104 on macOS


def default_root() -> str:
    if sys.platform == "darwin":
        return "~/Library/Application Support/riffle"
    return os.path.join(os.environ.get("XDG_DATA_HOME", "").strip() or "~/.local/share", "riffle")


class Home:
    """The paths of one home: `root`, or else `RIFFLE_HOME`, or else the platform's data folder."""

    def __init__(self, root: "str | os.PathLike[str] | None" = None) -> None:
        chosen = root or os.environ.get("RIFFLE_HOME") or default_root()
        self.root = os.path.abspath(os.path.expanduser(chosen))
        self.config = self.path("config.toml")
        self.database = self.path("riffle.db")
        self.exclusions = self.path("learned-exclusions.yaml")
        self.brain = self.path("brain")
        self.spool = self.path("spool")
        self.logs = self.path("logs")
        self.backups = self.path("backups")
        self.dead_letters = self.path("dead-letters")
        self.socket = self.path(SOCKET)
        self.lock = self.path("service.lock")
        self.companions = self.path("companions.lock")
        self.uninstalled_flag = self.path("uninstalled")
        self.pause_flag = self.path("paused")
        self.resumed_flag = self.path("resumed")

    def path(self, name: str) -> str:
        return os.path.join(self.root, name)

    def create(self) -> None:
        """Make the home and its folders, private to their owner."""
        for folder in (self.root, self.spool, self.logs):
            os.makedirs(folder, mode=0o700, exist_ok=True)
        if os.stat(self.root).st_mode & 0o077:
            os.chmod(self.root, 0o700)

    @property
    def paused(self) -> bool:
        """Whether capture is paused. It is a file, so a hook can tell with the service down."""
        return os.path.exists(self.pause_flag)

    def at_socket(self, use: "Callable[[str], None]", name: str = SOCKET) -> None:
        """Call `sock.connect` or `sock.bind` with an address that fits, however long the home."""
        if len(os.fsencode(self.path(name))) <= _LONGEST_ADDRESS:
            use(self.path(name))
            return
        through_proc = os.path.isdir("/proc/self/fd")
        folder = os.open(self.root if through_proc else ".", os.O_RDONLY)
        try:
            if through_proc:
                use(f"/proc/self/fd/{folder}/{name}")
            else:
                os.chdir(self.root)
                use(name)
        finally:
            if not through_proc:
                os.fchdir(folder)
            os.close(folder)
