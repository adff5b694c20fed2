import json
import subprocess
from pathlib import Path

from riffle.adapters.hosts.packages import files

CHECKOUT = Path(__file__).parents[3]


def test_the_committed_packages_are_up_to_date():
    committed = {name: (CHECKOUT / name).read_text() for name in files()}
    assert committed == files(), "run: python -m riffle.adapters.hosts.packages"


def test_without_the_program_a_plugin_says_so_once_and_disturbs_nothing(home):
    said = {}
    for event, (group,) in json.loads(files()["hooks/hooks.json"])["hooks"].items():
        command, bare = group["hooks"][0]["command"], {"PATH": str(home)}
        said[event] = subprocess.check_output(command, shell=True, env=bare)
    assert "cannot find the riffle command" in json.loads(said.pop("SessionStart"))["systemMessage"]
    assert set(said.values()) == {b""}
