"""Real shells in a real terminal, among the tools that compete for their prompts."""

import itertools
import json
import os
import random
import sqlite3
import sysconfig
from contextlib import closing

import pytest

from riffle.adapters.hosts.catalogue import HOSTS
from riffle.adapters.hosts.program import Program

from .agents import PROGRAMS
from .terminal import Terminal, eventually

# The stand-in for `riffle hook` leaves each payload in a file of its own.
COPY = Program(("/bin/sh", "-c", 'cat >"$HOME/$$.part"; mv "$HOME/$$.part" "$HOME/$$.sent"'), {})
STARTUP = {
    "bash": {
        "starship": 'eval "$(starship init bash)"',
        "preexec": "source bash-preexec.sh",
        "atuin": 'eval "$(atuin init bash)"',
        "direnv": 'eval "$(direnv hook bash)"',
        "own": 'PROMPT_COMMAND="history -a; history -n; $PROMPT_COMMAND"',
    },
    "zsh": {
        "starship": 'eval "$(starship init zsh)"',
        "atuin": 'eval "$(atuin init zsh)"',
        "direnv": 'eval "$(direnv hook zsh)"',
        "own": "precmd() { true; }",
    },
}
FAILS, PIPE = ("sh -c 'exit 3'", 3), ("true | false", 1)
TYPED = [FAILS, ("true", 0), PIPE, PIPE, ("(exit 5)", 5), ("sh -c 'exit 7'", 7)]
STARSHIP = """
format = "$status<\\n> "
command_timeout = 20000

[status]
disabled = false
format = "$status"
pipestatus = true
pipestatus_format = "$pipestatus"
"""


def orders(shell, count):
    """Seeded orders of the start-up lines, with Riffle's in each place. EVERY_ORDER=1 for all."""
    others = list(itertools.permutations(STARTUP[shell]))
    places = range(len(STARTUP[shell]) + 1)
    if os.environ.get("EVERY_ORDER"):
        chosen = itertools.product(others, places)
    else:
        chosen = zip(random.Random(0).sample(others, count), itertools.cycle(places))
    return [" ".join([*order[:place], "riffle", *order[place:]]) for order, place in chosen]


class Shell:
    def __init__(self, home, program):
        self.home, self.program, self.name = home, program, program.partition("-")[0]
        path = [PROGRAMS, sysconfig.get_path("scripts"), os.environ["PATH"]]
        self.environment = {"HOME": str(home), "PATH": os.pathsep.join(path), "LANG": "C.UTF-8"}
        self.environment |= {"RIFFLE_MODEL__NAME": "none", "RIFFLE_HOOK_WAIT": "20"}
        (home / ".config/atuin").mkdir(parents=True)
        settings = "auto_sync = false\nupdate_check = false\nenter_accept = true\n"
        (home / ".config/atuin/config.toml").write_text(settings)
        (home / ".config/starship.toml").write_text(STARSHIP)

    def start(self, order, program=COPY):
        block = HOSTS[self.name].edits(program)[0].install(b"").decode()
        lines = ({**STARTUP[self.name], "riffle": block}[name] for name in order.split())
        first = "PS1='> ' HISTCONTROL=ignoreboth"
        (self.home / f".{self.name}rc").write_text("\n".join([first, *lines, ""]))
        self.terminal = Terminal([self.program], self.environment, self.home)
        self.prompts = 0
        self._wait_for_prompt()
        return self.terminal

    def enter(self, line):
        self.terminal.type(line)
        self.terminal.press("Enter")
        self._wait_for_prompt()

    def _wait_for_prompt(self):
        self.prompts += 1

        def is_drawn():
            lines = self.terminal.screen.splitlines()
            return sum(line.startswith(">") for line in lines) >= self.prompts

        assert eventually(is_drawn), self.terminal.screen

    def sent(self, count):
        eventually(lambda: len(list(self.home.glob("*.sent"))) >= count, 20)
        payloads = [json.loads(file.read_text()) for file in self.home.glob("*.sent")]
        return sorted((payload["command"], payload["status"]) for payload in payloads)

    def known_to_atuin(self):
        with closing(sqlite3.connect(self.home / ".local/share/atuin/history.db")) as database:
            return database.execute(
                "SELECT command, exit FROM history ORDER BY timestamp"
            ).fetchall()


@pytest.mark.parametrize(
    ("program", "order"),
    [
        *(("bash", order) for order in orders("bash", 12)),
        *(("zsh", order) for order in orders("zsh", 5)),
        *itertools.product(
            ["bash", "bash-4.4"],
            ["riffle starship", "starship riffle", "own riffle starship direnv", "riffle own"],
        ),
    ],
)
def test_the_true_command_and_status_are_captured_in_any_order(home, program, order):
    shell = Shell(home, program)
    with shell.start(order) as terminal:
        for number, (command, _) in enumerate(TYPED):
            if number == 1:
                with open(home / ".bash_history", "a") as history:
                    history.write("echo from another terminal\n")
                for unrecorded in ("", "", " false", ""):
                    shell.enter(unrecorded)
            shell.enter(command)
        assert shell.sent(len(TYPED)) == sorted(TYPED)
        assert "not found" not in terminal.screen
        if "starship" in order:
            assert "0|1<" in terminal.screen.splitlines()  # it still sees the pipe's statuses
        if "atuin" in order:
            eventually(lambda: TYPED[-1] in shell.known_to_atuin(), 20)
            assert {TYPED[0], TYPED[-1]} <= set(shell.known_to_atuin())


def test_a_command_that_is_picked_from_atuins_list_is_captured(home):
    shell = Shell(home, "bash")
    with shell.start("riffle preexec atuin own") as terminal:
        shell.enter(FAILS[0])
        shell.enter("true")
        assert eventually(lambda: ("true", 0) in shell.known_to_atuin())
        terminal.press("C-r")
        terminal.wait_for("GLOBAL")
        terminal.press("Up")
        terminal.press("Enter")
        assert shell.sent(3) == [FAILS, FAILS, ("true", 0)]


HINT = "riffle: `make check` was fixed before by: make test"


@pytest.mark.parametrize(
    ("program", "order"),
    [("bash", "riffle"), ("bash", "riffle starship"), ("zsh", "starship riffle")],
)
def test_a_known_fix_is_shown_once_in_dim_and_leaves_the_typing_alone(home, riffle, program, order):
    (home / "Makefile").write_text("test:\n\t@true\n")
    # The hook is held up until the test lets it go, which shows that the prompt does not wait.
    held = 'while [ -e "$HOME/hold" ]; do sleep 0.05; done; exec riffle "$@"'
    shell = Shell(home, program)
    riffle.json("start")
    with shell.start(order, Program(("/bin/sh", "-c", held, "sh"), {})) as terminal:
        for count, command in enumerate(["make check", "make test"], 1):
            shell.enter(command)
            assert eventually(lambda n=count: fired(riffle, shell.name) == n)
        riffle.json("status", "--wait")
        (home / "hold").touch()
        shell.enter("make check")
        terminal.type("echo half")
        terminal.wait_for("echo half")
        (home / "hold").unlink()
        terminal.wait_for(HINT)
        terminal.type("way")
        terminal.wait_for("> echo halfway")
        assert f"\x1b[2m{HINT}" in terminal.styled_screen
        lines = terminal.screen.splitlines()
        assert (lines.count(HINT), lines[-1]) == (1, "> echo halfway")
        assert terminal.screen.count("No rule to make target") == 2


def fired(riffle, host):
    return riffle.json("status").get("hooks", {}).get(host, {}).get("fired")
