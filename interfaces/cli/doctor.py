"""`doctor`: is all well, and if not, what to do."""

import click

from ...client import Client
from .output import json_option, print_json, printable

_MARKS = {"ok": ("✓", "green"), "warning": ("!", "yellow"), "problem": ("✗", "red")}


@click.command()
@click.option("--mend", is_flag=True, help="Make the home private, and rebuild faulty indexes.")
@json_option
def doctor(mend: bool, as_json: bool) -> int:
    """Check the installation, and name each remedy.

    It exits 1 if there is a problem, but not for a warning.
    """
    from ..checkup import exposed_paths, run_checks

    client = Client()
    found = run_checks(client)
    if mend:
        for path in exposed_paths(client.home):
            path.chmod(path.stat().st_mode & 0o700)
        if any(one.check == "indexes" and one.level == "problem" for one in found):
            client.request("reindex")
        found = run_checks(client)
    is_well = all(one.level != "problem" for one in found)
    if as_json:
        print_json({"ok": is_well, "findings": [one._asdict() for one in found]})
    else:
        for one in found:
            mark, colour = _MARKS[one.level]
            click.echo(f"{click.style(mark, fg=colour)} {one.check:<13}{printable(one.detail)}")
            if one.remedy:
                click.secho(f"{'':15}→ {printable(one.remedy)}", fg="cyan")
    return 0 if is_well else 1
