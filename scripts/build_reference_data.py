"""Rebuilds sql/core/reference_data.sql from the npm packages of iD's tagging schema and the name suggestion index.

Usage: python scripts/build_reference_data.py (requires npm).
"""

import json
import re
import subprocess
import tarfile
import tempfile
import textwrap
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

OUTPUT_PATH = Path(__file__).parents[1] / "sql" / "core" / "reference_data.sql"
SCHEMA_PACKAGE = "@openstreetmap/id-tagging-schema"
BRAND_PACKAGE = "name-suggestion-index"
# The options of these field types are keys or key suffixes, not values.
KEY_OPTION_TYPES = {"multiCombo", "manyCombo", "structureRadio"}
CHECKBOX_TYPES = {"check", "defaultCheck", "onewayCheck"}
COUNTRY_CODE = re.compile(r"([a-z]{2})(-.*)?")

type Row = tuple[Any, ...]


class NpmPackage:
    def __init__(self, name: str, directory: Path) -> None:
        command = ["npm", "pack", "--silent", name]
        file_name = subprocess.run(command, cwd=directory, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()
        self.name, self._directory = name, directory / file_name.removesuffix(".tgz")
        with tarfile.open(directory / file_name) as archive:
            archive.extractall(self._directory)

    def read_json(self, path: str) -> Any:
        return json.loads((self._directory / "package" / path).read_bytes())

    def format_credit(self) -> str:
        license_text = (self._directory / "package" / "LICENSE.md").read_text("utf-8").replace("## ", "")
        paragraphs = [f"{self.name} {self.read_json('package.json')['version']}", *license_text.split("\n\n")]
        return "\n--\n".join(
            textwrap.fill(text, 120, initial_indent="-- ", subsequent_indent="-- ") for text in paragraphs
        )


def iter_field_values(field: dict[str, Any]) -> Iterator[tuple[str, list[str]]]:
    """Yield each key that `field` edits, with the values that it offers."""
    keys = {*field.get("keys", ()), *filter(None, [field.get("key")])}
    options = [option for option in field.get("options", ()) if option != "undefined"]
    if field["type"] == "multiCombo":
        yield from ((field["key"] + option, ["yes", "no"]) for option in options)
    elif field["type"] in KEY_OPTION_TYPES or (field["type"] == "radio" and "key" not in field):
        yield from ((key, ["yes", "no"]) for key in keys)
    else:
        yield from ((key, options or ["yes", "no"] * (field["type"] in CHECKBOX_TYPES)) for key in keys)


def iter_key_rows(presets: Iterable[dict[str, Any]], fields: Iterable[dict[str, Any]]) -> Iterator[Row]:
    values, field_types, is_closed = defaultdict(set), defaultdict(set), defaultdict(list)
    for preset in presets:
        for key, value in [*preset["tags"].items(), *preset.get("addTags", {}).items()]:
            if "*" not in key:
                values[key] |= {value} - {"*"}
    for field in fields:
        for key, options in iter_field_values(field):
            values[key].update(options)
            field_types[key].add(field["type"])
            is_closed[key].append(field["type"] in {*CHECKBOX_TYPES, "radio"} or field.get("customValues") is False)
    for key in values:
        yield key, sorted(values[key]), sorted(field_types[key]), all(is_closed[key] or [False])


def iter_brand_rows(index: dict[str, Any]) -> Iterator[Row]:
    countries = defaultdict(set)
    for path, group in index.items():
        tree, key, value = path.split("/")
        for item in group["items"] if tree == "brands" and key != "advertising" else ():
            matches = [COUNTRY_CODE.fullmatch(str(location).lower()) for location in item["locationSet"]["include"]]
            for name in filter(None, {item["tags"].get("name"), item["tags"].get("brand")}):
                countries[name, f"{key}={value}"].update(match and match[1].upper() for match in matches)
    for (name, category), codes in countries.items():
        yield name, category, None if None in codes else sorted(codes)


def format_value(value: Any) -> str:
    """Return PostgreSQL's text representation of `value`, or the empty string for None."""
    if isinstance(value, list):
        elements = (text if re.fullmatch(r"[\w:=-]+", text) else json.dumps(text, ensure_ascii=False) for text in value)
        return f"{{{','.join(elements)}}}"
    if isinstance(value, dict | bool):
        return json.dumps(value, ensure_ascii=False, separators=(",", ":"), sort_keys=True)
    return value or ""


def format_insert(table: str, column_types: list[str], rows: Iterable[Row]) -> str:
    """Return an INSERT with all rows in one literal, which parses much faster than a VALUES list."""
    columns = ", ".join(f"fields[{index}]::{name}" for index, name in enumerate(column_types, 1))
    lines = "\n".join(sorted({"\t".join(map(format_value, row)) for row in rows}))
    return (
        f"INSERT INTO osmq_internal.{table}\nSELECT {columns}\n"
        f"FROM string_to_table($rows${lines}$rows$, chr(10)) AS line, string_to_array(line, chr(9), '') AS fields;"
    )


def main() -> None:
    with tempfile.TemporaryDirectory() as directory:
        schema, brands = (NpmPackage(name, Path(directory)) for name in (SCHEMA_PACKAGE, BRAND_PACKAGE))
        presets = {name: preset for name, preset in schema.read_json("dist/presets.json").items() if name[0] != "@"}
        preset_rows = [
            (name, preset["tags"], preset["geometry"], preset.get("searchable", True), preset.get("addTags"))
            for name, preset in presets.items()
        ]
        key_rows = iter_key_rows(presets.values(), schema.read_json("dist/fields.json").values())
        deprecation_rows = [(entry["old"], entry.get("replace")) for entry in schema.read_json("dist/deprecated.json")]
        group_rows = [
            (name, [category.replace("/", "=") for category in categories])
            for name, categories in brands.read_json("dist/json/matchGroups.json")["matchGroups"].items()
        ]
        sections = [
            "-- needs: reference_tables\n-- noqa: disable=all",
            "-- Generated by scripts/build_reference_data.py. Do not edit.",
            schema.format_credit(),
            brands.format_credit(),
            format_insert("presets", ["text", "jsonb", "text[]", "boolean", "jsonb"], preset_rows),
            format_insert("known_keys", ["text", "text[]", "text[]", "boolean"], key_rows),
            format_insert("deprecated_tags", ["jsonb", "jsonb"], deprecation_rows),
            format_insert("category_groups", ["text", "text[]"], group_rows),
            format_insert(
                "brands", ["text", "text", "text[]"], iter_brand_rows(brands.read_json("dist/json/nsi.json")["nsi"])
            ),
        ]
    OUTPUT_PATH.write_text("\n\n".join(sections) + "\n", "utf-8")


if __name__ == "__main__":
    main()
