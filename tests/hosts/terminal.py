"""A real terminal, by way of tmux: type into it, and read its screen."""

import subprocess
import tempfile
import time


def eventually(look, seconds=120):
    """The first true value that `look` gives, or its last."""
    deadline = time.monotonic() + seconds
    while not (found := look()) and time.monotonic() < deadline:
        time.sleep(0.05)
    return found


class Terminal:
    def __init__(self, argv, environment, cwd):
        self._folder = tempfile.TemporaryDirectory(dir="/tmp")  # a socket's path must be short
        self._environment = environment
        self._tmux("new-session", "-d", "-x", "160", "-y", "100", "-c", str(cwd), "env", *argv)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._tmux("kill-server")
        self._folder.cleanup()

    @property
    def screen(self):
        return self._tmux("capture-pane", "-p", "-J", "-S", "-").rstrip()

    @property
    def styled_screen(self):
        return self._tmux("capture-pane", "-p", "-e")

    def type(self, text):
        self._tmux("send-keys", "-l", "--", text)

    def press(self, key):
        self._tmux("send-keys", key)

    def wait_for(self, text, times=1):
        assert eventually(lambda: self.screen.count(text) >= times), self.screen

    def _tmux(self, *arguments):
        command = ["tmux", "-u", "-f", "/dev/null", "-S", f"{self._folder.name}/s", *arguments]
        done = subprocess.run(command, env=self._environment, capture_output=True, text=True)
        return done.stdout
