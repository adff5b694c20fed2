"""Units are installed against mocks of systemctl and launchctl, the only programs on the path."""

import os
import plistlib
import sys

import pytest

from riffle.adapters import units
from riffle.adapters.hosts.program import Program

PROGRAM = Program(("/opt/100% tools/riffle",), {"RIFFLE_HOME": '/data/"mine"'})


@pytest.fixture
def mock(home, monkeypatch):
    monkeypatch.setenv("PATH", str(home))

    def program(name, ending=""):
        (home / name).write_text(f'#!/bin/sh\necho "$*" >> "$HOME/calls"\n{ending}')
        (home / name).chmod(0o755)
        return lambda: (home / "calls").read_text().splitlines()

    return program


def test_a_systemd_unit_is_written_enabled_and_taken_away(mock, home):
    calls, unit = mock("systemctl"), units.unit_for(PROGRAM, "linux")
    units.install(unit, make_way=lambda: None)
    lines = (home / ".config/systemd/user/riffle.service").read_text().splitlines()
    assert 'ExecStart="/opt/100%% tools/riffle" run' in lines
    assert r'Environment="RIFFLE_HOME=/data/\"mine\""' in lines
    assert [units.uninstall(unit), units.uninstall(unit)] == [True, False]
    assert calls() == [
        "--user daemon-reload",
        "--user enable --now riffle.service",
        "--user disable --now riffle.service",
        "--user daemon-reload",
    ]


def test_a_launchd_agent_is_loaded_afresh_when_installed_again(mock, home):
    calls, unit = mock("launchctl"), units.unit_for(PROGRAM, "darwin")
    for _ in range(2):
        units.install(unit, make_way=lambda: None)
    agent = plistlib.loads((home / "Library/LaunchAgents/local.riffle.plist").read_bytes())
    assert agent["ProgramArguments"] == ["/opt/100% tools/riffle", "run"]
    verbs = [call.split()[0] for call in calls()]
    assert verbs == ["enable", "bootstrap", "bootout", "enable", "bootstrap"]
    assert calls()[-1] == f"bootstrap gui/{os.getuid()} {unit.path}"


def test_a_system_that_refuses_is_quoted_and_nothing_changes(mock):
    mock("systemctl", "echo Failed to connect to bus >&2; exit 1")
    unit, stopped = units.unit_for(PROGRAM, "linux"), []
    with pytest.raises(units.UnitError, match="Failed to connect to bus"):
        units.install(unit, make_way=lambda: stopped.append(True))
    assert not unit.path.exists()
    assert not stopped


def test_the_command_replaces_a_service_that_was_started_by_hand(mock, riffle):
    mock("launchctl" if sys.platform == "darwin" else "systemctl")
    assert riffle.json("start")["running"]
    path = riffle.json("service", "install")["path"]
    assert riffle("status").returncode == 1
    assert os.path.exists(path)
    assert riffle.json("service", "uninstall")["removed"]


def test_launchd_is_not_made_to_restart_a_service_whose_settings_are_broken(riffle):
    broken = {"RIFFLE_LOG__LEVEL": "loud"}
    done = riffle("run", env=broken | {"XPC_SERVICE_NAME": "local.riffle"})
    assert (riffle("run", env=broken).returncode, done.returncode) == (2, 0)
    assert "log.level" in done.stderr
