"""The CLI reference, from the commands' help: `python -m osmq.cli > docs/cli.md`."""

import re
import sys
from typing import Any

from osmq.cli.usage import build_root_command, iter_commands

_INTRODUCTION = """# CLI reference

    osmq [--db NAME_OR_URL] COMMAND ...

`--db` names a [database](database.md) and comes before the command. `--version` prints the version, and every
command takes `--help`. Results go to standard output, progress and errors to standard error. A DATE is ISO 8601,
in UTC unless it says otherwise.

This page is generated from the commands' help: `python -m osmq.cli > docs/cli.md`.

| Exit status | Means |
|---|---|
| 0 | Done |
| 1 | Failed, or a question was answered with no. For `run`, `refresh`, `update` and `status`: any one stage failed |
| 2 | Invalid arguments |
| 130 | Stopped by Ctrl-C |
"""
# The environment variables that correspond to no option.
VARIABLES = {
    "OSMQ_HOME": "The directory of the embedded server, its data and the downloads.",
    "OSMQ_TOKEN": "The token that `osmq serve` then requires for every request, of 12 or more characters.",
    "OSMQ_GEOFABRIK_INDEX": "The URL of a mirror's list of regions.",
    "OSMQ_GEOFABRIK_COOKIE": "The login cookie for osm-internal.download.geofabrik.de, sent to that host alone.",
    "OSMQ_OUTSIDE_ADDRESS": "In a container, the `HOST:PORT` that `osmq db url` and QGIS projects give.",
    "OSMQ_PRETRAINED_DIR": "A directory whose files, as `STAGE/FILE`, replace the pretrained models.",
    "OSMQ_DEBUG": "1 shows the traceback of an internal error.",
}


def render_reference() -> str:
    commands = list(iter_commands(build_root_command()))
    variables = {
        option.envvar: f"Default for `{name} {option.opts[0]}`."
        for name, command in reversed(commands)
        for option in command.params
        if option.envvar
    }
    lines = [_INTRODUCTION, "| Variable | Means |", "|---|---|"]
    lines += [f"| `{name}` | {meaning} |" for name, meaning in (variables | VARIABLES).items()]
    for name, command in commands[1:]:
        arguments = [
            _format_argument(parameter) for parameter in command.params if parameter.param_type_name == "argument"
        ]
        lines += ["", f"{'#' * len(name.split())} {' '.join([name, *arguments])}", "", _escape_cell(command.help)]
        if rows := [
            f"| `{_escape_cell(_format_parameter_name(parameter))}` | {_format_parameter_help(parameter)} |"
            for parameter in command.params
            if parameter.help
        ]:
            lines += ["", "| Takes | Means |", "|---|---|", *rows]
    return "\n".join(lines) + "\n"


def _format_argument(argument: Any) -> str:
    metavar = argument.metavar + ("..." if argument.nargs != 1 and "..." not in argument.metavar else "")
    return metavar if argument.required else f"[{metavar}]"


def _format_parameter_name(parameter: Any) -> str:
    if parameter.param_type_name == "argument":
        return parameter.metavar
    names = " / ".join([", ".join(parameter.opts), *parameter.secondary_opts])
    return names if parameter.is_flag else f"{names} {parameter.metavar}"


def _format_parameter_help(parameter: Any) -> str:
    meaning = re.sub(r"\[default: (.*)\]", r"Default: \1.", _escape_cell(parameter.help))
    default = parameter.opts[0] if parameter.default is True else parameter.default
    return f"{meaning} Default: `{default}`." if default else meaning


def _escape_cell(help_text: str) -> str:
    return " ".join(help_text.split()).replace("|", r"\|")


if __name__ == "__main__":
    sys.stdout.buffer.write(render_reference().encode())
