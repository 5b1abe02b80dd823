"""Extracts road states (closed, flooded or open) from English text. All `tokens` are in lower case."""

from collections.abc import Iterator


def _parse_word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


_STATES = {
    **dict.fromkeys(
        _parse_word_set("closed closure blocked impassable unpassable shut cut washed collapsed"), "closed"
    ),
    **dict.fromkeys(_parse_word_set("flooded flooding underwater submerged inundated"), "flooded"),
    **dict.fromkeys(_parse_word_set("open reopened opened passable cleared"), "open"),
}
_FLOOD_PHRASES = {("water", "over"), ("water", "across"), ("under", "water")}
_CLAUSE_DELIMITERS = _parse_word_set(". ! ? ; ... but however while")
_NEGATIONS = _parse_word_set("not no isnt arent wasnt hasnt never")
_HEDGES = _parse_word_set(
    "if whether may might could will would expected likely risk possible rumour rumor when before"
)
# A road that follows one of these is a landmark or a detour, not the subject of the clause.
_LANDMARK_CUES = _parse_word_set("between near off via use using take try from to past of until onto towards behind")
_BUILDINGS = _parse_word_set(
    "school schools house houses home homes shop shops store centre center hospital clinic office library station "
    "basement building buildings church pharmacy supermarket shelter hall cafe restaurant museum yard garden power"
)
_MAX_CLAUSE_LENGTH = 100


def extract_road_states(tokens: list[str], road_spans: list[tuple[int, int]]) -> dict[int, str]:
    """Return the state of each road that has one, by the start index of its span in `tokens`."""
    road_states = {}
    span_ends = dict(road_spans)
    for clause_start, clause_end in _iter_declarative_clauses(tokens):
        states = list(_iter_states(tokens, clause_start, clause_end))
        is_first_road, is_landmark = True, False
        for start in (index for index in range(clause_start, clause_end) if states and index in span_ends):
            end = span_ends[start]
            preceding = [token for token in tokens[max(clause_start, start - 2) : start] if token != "the"] or [""]
            is_crossing = preceding[-1] in ("at", "with") and not is_first_road
            is_cued = preceding[-1] in _LANDMARK_CUES and preceding[-2:] != ["closure", "of"]
            is_landmark = is_cued or is_crossing or (preceding[-1] in ("and", "&", "or") and is_landmark)
            follows_building = not _BUILDINGS.isdisjoint(tokens[max(clause_start, start - 6) : start])
            is_address = preceding[-1] in ("on", "in", "at") and follows_building
            if not is_landmark and not is_address and _BUILDINGS.isdisjoint(tokens[end : end + 1]):
                later_states = [state for index, state in states if index >= end]
                earlier_states = [state for index, state in states if index < start]
                # In "Road closed: Manly Rd, the bridge is open", the state just before the name takes precedence.
                has_heading = is_first_road and any(start - 3 <= index < start for index, _ in states)
                if candidates := (earlier_states[-1:] if has_heading else later_states or earlier_states[-1:]):
                    road_states[start] = candidates[0]
            is_first_road = False
    return road_states


def extract_implicit_road_state(tokens: list[str]) -> str | None:
    """Return the state in a text that names no road, such as "Not passable"."""
    if not _BUILDINGS.isdisjoint(tokens) and {"rd", "st", "hwy", "traffic"}.isdisjoint(tokens):
        return None
    clauses = (span for span in _iter_declarative_clauses(tokens) if _BUILDINGS.isdisjoint(tokens[slice(*span)]))
    return next((state for start, end in clauses for _, state in _iter_states(tokens, start, end)), None)


def _iter_declarative_clauses(tokens: list[str]) -> Iterator[tuple[int, int]]:
    start = 0
    for index, token in enumerate([*tokens, "."]):
        if token in _CLAUSE_DELIMITERS or index - start >= _MAX_CLAUSE_LENGTH:
            if token != "?":
                yield start, index
            start = index + 1


def _iter_states(tokens: list[str], start: int, end: int) -> Iterator[tuple[int, str]]:
    """Yield the index and the state of each state word that is not hedged. A negation inverts the state."""
    for index in range(start, end):
        state = "flooded" if tuple(tokens[index : index + 2]) in _FLOOD_PHRASES else _STATES.get(tokens[index])
        if not state:
            continue
        preceding = tokens[max(start, index - 6) : index]
        if _HEDGES.isdisjoint(preceding) or preceding[-1] in ("remain", "stay"):
            is_negated = "," not in preceding[-2:] and not _NEGATIONS.isdisjoint(preceding[-3:])
            yield index, state if not is_negated else "closed" if state == "open" else "open"
