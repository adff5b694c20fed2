"""`projects`: list, rename and merge."""

import click

from ...client import Client, Json, project_argument, working_folder
from .output import counted, json_option, print_json, print_table, short_path


@click.group(invoke_without_command=True)
@json_option
@click.pass_context
def projects(context: click.Context, as_json: bool) -> None:
    """List, rename or merge projects.

    A project is a git repository with all its clones and worktrees, or else a folder or a name.

    \b
    Examples:
      riffle projects
      riffle projects rename . shop
      riffle projects merge ~/code/shop-fork shop
    """
    if context.invoked_subcommand is None:
        context.invoke(list_, as_json=as_json)


@projects.command("list")
@json_option
def list_(as_json: bool) -> None:
    """List the projects that Riffle knows."""
    found = Client().request("projects", cwd=working_folder())
    if as_json:
        return print_json(found)
    if not found["projects"]:
        return click.echo("There is no project yet. One appears when an agent works in a folder.")
    rows = [
        (one["id"], one["name"], f"{one['memories']:,}", _folders(one), _remote(one))
        for one in found["projects"]
    ]
    print_table(("id", "name", "memories", "folder", "remote"), rows)


@projects.command()
@click.argument("project", metavar="P")
@click.argument("name")
@json_option
def rename(project: str, name: str, as_json: bool) -> None:
    """Give the project P, a folder, a name or an id, a new NAME."""
    renamed = Client().request("rename_project", project=project_argument(project) or "", name=name)
    if as_json:
        return print_json({"projects": [renamed]})
    click.echo(f"The project {renamed['id']} is now named {renamed['name']}.")


@projects.command()
@click.argument("source", metavar="FROM")
@click.argument("target", metavar="INTO")
@json_option
def merge(source: str, target: str, as_json: bool) -> None:
    """Make FROM part of INTO, with its memories, folders and remotes.

    Each is a folder, a name or an id. Only restoring a backup takes this back.
    """
    merged = Client().request(
        "merge_projects",
        project=project_argument(source) or "",
        into=project_argument(target) or "",
    )
    if as_json:
        return print_json({"projects": [merged]})
    memories = counted(merged["memories"], "memory", "memories")
    click.echo(f"Merged into {merged['name']}, which now has {memories}.")


def _folders(project: Json) -> str:
    if not project["paths"]:
        return "-" if not project["id"].startswith("p-") else "not on this machine"
    first = short_path(project["folder"] or project["paths"][-1])
    more = f" +{len(project['paths']) - 1}" if project["paths"][1:] else ""
    return f"{first}{'' if project['folder'] else ' (missing)'}{more}"


def _remote(project: Json) -> str:
    own = [one for one in project["remotes"] if one not in project["paths"]]
    return short_path(own[-1]) if own else "-"
