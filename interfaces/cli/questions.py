"""Asking the person. A question goes to standard error, so that `--json` stays one object."""

import sys

import click


def agrees(question: str, *, default: bool) -> bool:
    """Enter alone gives `default`. Input that has ended is no consent."""
    click.echo(f"{question} [{'Y/n' if default else 'y/N'}] ", nl=False, err=True)
    line = sys.stdin.readline() if sys.stdin else ""
    if not (line and sys.stdin.isatty()):
        click.echo(err=True)
    return bool(line) and line.strip().lower() in ("y", "yes", *[""] * default)
