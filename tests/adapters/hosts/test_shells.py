"""Real interactive shells, with a stand-in for `riffle hook` that copies its input to a pipe."""

import fcntl
import json
import os
import re
import shutil
import subprocess

import pytest

from riffle.adapters.hosts.catalogue import HOSTS
from riffle.adapters.hosts.program import Program
from riffle.adapters.hosts.settings_files import apply, plan


@pytest.fixture(params=["bash", "zsh"])
def shell(request):
    if not shutil.which(request.param):
        pytest.skip(f"{request.param} is not installed")
    return request.param


@pytest.fixture
def typed(home, fire):
    def session(shell, *lines, startup="", later="", flags=()):
        reader, low = os.pipe()
        writer = fcntl.fcntl(low, fcntl.F_DUPFD, 100)  # a login shell closes those under 20
        os.close(low)
        copy = f'payload=$(cat); printf "%s\\0" "$payload" >/dev/fd/{writer}'
        (home / f".{shell}rc").write_text(startup)
        for edit in HOSTS[shell].edits(Program(("/bin/sh", "-c", copy), {})):
            if change := plan(edit, remove=False):
                apply(change)
        with open(home / f".{shell}rc", "a") as file:
            file.write(later)
        done = subprocess.run(
            [shell, *flags, "-i"],
            input="\n".join([*lines, ""]),
            cwd=home,
            env={"HOME": str(home), "PATH": os.environ["PATH"], "TERM": "dumb"},
            pass_fds=[writer],
            start_new_session=True,
            capture_output=True,
            text=True,
            timeout=60,
        )
        os.close(writer)
        with open(reader) as pipe:  # it ends when the last background hook has
            payloads = [json.loads(text, strict=False) for text in pipe.read().split("\0")[:-1]]
        events = [event for payload in payloads for event in fire(shell, payload).events[1:]]
        errors = "".join(re.findall(r".*(?:not found|unbound|syntax error).*", done.stderr))
        return sorted(events, key=lambda event: event.at), done.stdout + errors

    return session


def told(events):
    return [(event.input["command"], event.exit_code) for event in events]


def test_each_command_is_captured_once_with_its_status(typed, shell):
    odd = r"""printf '%s\n' "a \"b\" \\ $HOME & é" | grep -q nothing"""
    events, _ = typed(shell, "(exit 3)", "", "", odd, "true")
    assert told(events) == [("(exit 3)", 3), (odd, 1), ("true", 0)]


def test_a_command_belongs_to_the_folder_it_was_typed_in(typed, shell, home):
    events, shown = typed(shell, "cd /", "echo $RIFFLE_SESSION")
    assert [event.cwd for event in events] == [str(home), "/"]
    assert {event.session for event in events} == {shown.strip()}


def test_the_person_still_sees_their_own_status_and_last_argument(typed, shell):
    _, shown = typed(shell, "test -d nowhere", 'echo "$? $_"')
    assert shown == "1 nowhere\n"


def test_private_background_and_riffle_commands_are_left_out(typed, shell):
    events, _ = typed(shell, "false", " echo private", "true &", "riffle() { :; }", "riffle fix")
    assert told(events) == [("false", 1), ("riffle() { :; }", 0)]


def test_bash_captures_a_repeat_that_its_history_ignores(typed):
    lines = "false", "false", " true", "history"
    events, shown = typed("bash", *lines, startup="HISTCONTROL=ignoreboth")
    assert told(events) == [("false", 1), ("false", 1), ("history", 0)]
    assert shown.split() == ["1", "false", "2", "history"]


@pytest.mark.parametrize("prompt", ["'echo was $?;'", "('echo was $?' true)"])
def test_bash_keeps_the_prompt_command_that_was_there(typed, prompt):
    events, shown = typed("bash", "(exit 4)", startup=f"set -u; PROMPT_COMMAND={prompt}")
    assert told(events) == [("(exit 4)", 4)]
    assert shown.endswith("was 4\n")


@pytest.mark.parametrize(
    "later",
    [
        'PROMPT_COMMAND="history -a; $PROMPT_COMMAND"',
        'PROMPT_COMMAND="$PROMPT_COMMAND; history -a"',
        'PROMPT_COMMAND=(true "${PROMPT_COMMAND[@]}")',
        'PROMPT_COMMAND="history -a"',
        "set -u; IFS=:; shopt -s nocasematch extglob",
    ],
)
def test_bash_has_the_true_status_whatever_a_later_line_does(typed, later):
    events, shown = typed("bash", "(exit 4)", "true", "(exit 5)", later=later)
    assert (told(events), shown) == ([("(exit 4)", 4), ("true", 0), ("(exit 5)", 5)], "")


def test_bash_takes_no_command_from_another_terminal(typed):
    other = "echo 'make other' >>~/.bash_history"
    lines = "true", other, "", " false", f" {other}", " false", "for n in 1", "do false", "done"
    shared = 'PROMPT_COMMAND="history -a; history -c; history -r; $PROMPT_COMMAND"'
    events, _ = typed("bash", *lines, startup="HISTCONTROL=ignoreboth", later=shared)
    assert told(events) == [("true", 0), (other, 0), ("for n in 1; do false; done", 1)]


def test_a_repeat_is_not_saved_to_a_history_that_ignores_repeats(typed, home):
    saving = 'PROMPT_COMMAND="history -a; $PROMPT_COMMAND"'
    events, _ = typed(
        "bash", "false", "false", "true", startup="HISTCONTROL=ignoredups", later=saving
    )
    assert len(events) == 3
    assert (home / ".bash_history").read_text().split() == ["false", "true"]


def test_a_child_shell_that_inherits_the_prompt_command_sees_no_error(typed):
    exported = "export PROMPT_COMMAND='echo was $?'"
    events, shown = typed("bash", "bash --norc -i", "(exit 6)", "exit", startup=exported)
    assert shown == "was 0\nwas 0\nwas 6\nwas 6\n"
    assert told(events) == [("bash --norc -i", 6)]


def test_a_child_shell_is_a_session_of_its_own(typed):
    events, _ = typed("bash", "bash -i", "(exit 6)", "exit", startup="export PROMPT_COMMAND=true")
    assert told(events) == [("(exit 6)", 6), ("bash -i", 6)]
    assert events[0].session != events[1].session


@pytest.mark.parametrize(
    "profiles",
    [
        {},
        {".bash_profile": "export A=1\n", ".profile": ". ~/.bashrc\n"},
        {".bash_profile": ". ~/.profile\n", ".profile": ". ~/.bashrc\n"},
        {".bash_login": "# . ~/.bashrc\n"},
        {".profile": ". ~/.bashrc\n"},
    ],
)
def test_a_login_shell_is_captured(typed, home, profiles):
    for name, text in profiles.items():
        (home / name).write_text(text)
    events, _ = typed("bash", "(exit 2)", flags=["-l"])
    assert told(events) == [("(exit 2)", 2)]
    if ".bash_profile" in profiles or ".profile" in profiles:
        assert (home / ".profile").read_text() == profiles[".profile"]


def test_reading_the_startup_file_again_captures_nothing_twice(typed, shell):
    events, _ = typed(shell, "true", f" . ~/.{shell}rc", "false", "false")
    assert told(events) == [("true", 0), ("false", 1), ("false", 1)]


def test_bash_keeps_the_persons_own_match(typed):
    _, shown = typed("bash", "[[ kiln =~ k(.*) ]]", "echo ${BASH_REMATCH[1]}")
    assert shown == "iln\n"


def test_an_open_shell_stops_reporting_once_its_block_is_gone(typed, shell):
    events, _ = typed(shell, f"rm ~/.{shell}rc", "false")
    assert events == []
