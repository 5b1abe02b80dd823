"""Describes an edit in neutral sentences, from its features."""

from collections.abc import Iterator
from typing import NamedTuple

from osmq.db import Row
from osmq.progress import format_count

_MIN_DISPLACEMENT_M = 30
_MIN_LOST_FRACTION = 0.3
_MIN_UNUSUAL_NAME_BITS = 2
_MIN_STABLE_DAYS = 730


class Explanation(NamedTuple):
    # creation, deletion, geometry or tags
    aspect: str
    tag_key: str | None
    reason: str


def explain_edit(edit: Row) -> Explanation:
    """`edit` is one row of `read_features`."""
    subject = edit["category"] or "object"
    geometry_change = _describe_geometry_change(edit)
    if edit["is_creation"]:
        aspect, sentences = "creation", [f"A new {subject} was added."]
    elif edit["is_deletion"]:
        outcome = "nothing equivalent is mapped" if edit["lost_fraction"] > 0.9 else "something equivalent is mapped"
        if _MIN_LOST_FRACTION < edit["lost_fraction"] <= 0.9:
            outcome = f"{edit['lost_fraction']:.0%} of it has no replacement"
        length = f" of {edit['old_length_m']:,.0f} m" if edit["dimension"] == 1 else ""
        aspect, sentences = "deletion", [f"This {subject}{length} was deleted, and {outcome} at its position."]
        if edit["continued_end_count"] == 2 and edit["unreplaced_fraction"] > _MIN_LOST_FRACTION:
            sentences.append("Ways of its type continue at both ends.")
    elif geometry_change and not (edit["tag_key"] and edit["old_value"]):
        aspect, sentences = "geometry", [f"This {subject} {geometry_change}."]
    elif edit["tag_key"]:
        aspect, sentences = "tags", [*_describe_tag_change(edit)]
        sentences += [f"In addition, it {geometry_change}."] if geometry_change else []
    else:
        aspect, sentences = "geometry", [f"The nodes, members or metadata of this {subject} changed."]
    if edit["name_surprisal"] > _MIN_UNUSUAL_NAME_BITS:
        sentences.append(f'"{edit["new_name"]}" is unlike the other names in the region.')
    if edit["is_revert"]:
        sentences.append("This undoes an earlier edit.")
    elif edit["age_days"] >= _MIN_STABLE_DAYS:
        sentences.append(f"The previous version was {edit['age_days'] // 365:.0f} years old.")
    return Explanation(aspect, edit["tag_key"] if aspect == "tags" else None, " ".join(sentences))


def _describe_geometry_change(edit: Row) -> str | None:
    if edit["breaks_area"]:
        return "no longer forms a closed area"
    if edit["reverses_oneway"] and edit["tag_key"] != "oneway":
        return "is now one-way in the opposite direction"
    if edit["lost_fraction"] > _MIN_LOST_FRACTION and edit["length_change_m"] < -_MIN_DISPLACEMENT_M:
        return f"was shortened by {-edit['length_change_m']:,.0f} m, and nothing equivalent replaces that part"
    if edit["displacement_m"] >= (_MIN_DISPLACEMENT_M if edit["tag_key"] else 1):
        return f"moved by {'up to ' if edit['dimension'] else ''}{edit['displacement_m']:,.0f} m"
    if abs(edit["length_change_m"]) >= _MIN_DISPLACEMENT_M and not edit["tag_key"]:
        return f"became {abs(edit['length_change_m']):,.0f} m {'longer' if edit['length_change_m'] > 0 else 'shorter'}"
    return None


def _describe_tag_change(edit: Row) -> Iterator[str]:
    key, old_value, new_value = edit["tag_key"], edit["old_value"], edit["new_value"]
    if old_value is None:
        yield f"{key}={new_value} was added to this {edit['category'] or 'object'}."
    elif new_value is None:
        yield f"{key}={old_value} was removed."
    else:
        yield f'{key} changed from "{old_value}" to "{new_value}".'
    if (other_lost_count := int(edit["lost_tag_count"]) - (new_value is None)) > 0:
        yield f"It lost {format_count(other_lost_count, 'other tag')}."
    if edit["reverses_oneway"] and key == "oneway":
        yield "That reverses the direction of travel."
    if edit["closes_road"]:
        yield "Cars can no longer use it."
    if edit["unknown_tag"]:
        yield f"The iD editor lists the old value, but not {edit['unknown_tag']}."
    if neighbor_count := int(edit["old_value_neighbor_count"]):
        yield f"The old value remains on {format_count(neighbor_count, 'adjacent object')}."
