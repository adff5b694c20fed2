import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

ROOT = Path(__file__).parent.parent
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())


def normalised(requirement):
    return re.sub(r"[-_.]+", "-", re.match(r"[\w.-]+", requirement)[0]).lower()


def imported_modules():
    for package in PROJECT["tool"]["setuptools"]["packages"]:
        for file in ROOT.joinpath(*package.split(".")[1:]).glob("*.py"):
            for node in ast.walk(ast.parse(file.read_bytes())):
                if isinstance(node, ast.Import):
                    yield from (alias.name.partition(".")[0] for alias in node.names)
                elif isinstance(node, ast.ImportFrom) and not node.level:
                    yield node.module.partition(".")[0]


def test_the_declared_dependencies_are_exactly_those_that_the_source_imports():
    installed = packages_distributions()
    used = {
        normalised(installed.get(module, [module])[0])
        for module in set(imported_modules()) - sys.stdlib_module_names - {"compression"}  # 3.14
    }
    used.add("socksio")  # the hub's HTTP client imports it, behind a SOCKS proxy
    extras = PROJECT["project"]["optional-dependencies"]
    optional = [each for name in extras.keys() - {"test", "dev", "fuzz"} for each in extras[name]]
    assert used == set(map(normalised, PROJECT["project"]["dependencies"] + optional))
