"""`hook`, as `--help` lists it. The entry point runs a real hook before click is loaded."""

import click

from ..hook import main


@click.command()
@click.argument("host")
def hook(host: str) -> int:
    """Read one hook payload. A host runs this for you."""
    return main([host])
