"""Builds the command tree for the help: commands in the order of use, and a metavar for each value."""

from collections.abc import Iterator
from enum import Enum
from typing import Any, get_args

import typer

from osmq.cli.app import app

# Commands that are not listed come last.
_COMMAND_ORDER = (
    *("run", "findings", "review", "edits", "serve", "export", "status", "ingest", "refresh", "update", "settings"),
    *(
        "evaluate",
        "osm",
        "changes",
        "roadtype",
        "consistency",
        "model",
        "trust",
        "recommend",
        "tags",
        "traces",
        "wikidata",
        "etymology",
    ),
    *("reports", "gazetteer", "districts", "check", "label", "remove", "maproulette", "db"),
)


def build_root_command() -> Any:
    root: Any = typer.main.get_command(app)
    for group in (root, root.commands["ingest"], root.commands["evaluate"]):
        group.commands = {
            name: group.commands[name] for name in _COMMAND_ORDER if name in group.commands
        } | group.commands
    for _, command in iter_commands(root):
        for parameter in command.params:
            if not parameter.metavar and not getattr(parameter, "is_flag", False):
                choices = _list_choices(command.callback.__annotations__.get(parameter.name))
                parameter.metavar = "|".join(choices) or parameter.opts[0].lstrip("-").upper().replace("-", "_")
    return root


def iter_commands(command: Any, name: str = "osmq") -> Iterator[tuple[str, Any]]:
    """Yield `command` and its subcommands recursively, each with its full name."""
    yield name, command
    for subcommand_name, subcommand in getattr(command, "commands", {}).items():
        yield from iter_commands(subcommand, f"{name} {subcommand_name}")


def _list_choices(annotation: Any) -> list[str]:
    if isinstance(annotation, type) and issubclass(annotation, Enum):
        return [member.value for member in annotation]
    return [choice for argument in get_args(annotation) for choice in _list_choices(argument)]
