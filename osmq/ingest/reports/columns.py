"""Maps the columns of a table in any layout to the fields of a report."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, tzinfo

import numpy as np

from osmq.errors import OsmqError
from osmq.ingest.reports.label_values import parse_labels
from osmq.ingest.reports.points import GEOPOINT, LATITUDE_COLUMNS, LONGITUDE_COLUMNS, parse_points
from osmq.ingest.tabular import Table, normalize_column_name, parse_dates

MAX_REPORT_COUNT = 1_000_000

ID_COLUMNS = (
    "id", "#", "serial", "post id", "report id", "incident id", "tweet id", "message id", "source id", "no", "uuid",
    "meta instance id", "instance id",
)  # fmt: skip
TEXT_COLUMNS = (
    "description", "text", "message", "content", "unstructured description", "tweet text", "tweet", "full text",
    "report", "report text", "message text", "incident description", "body", "details", "sms", "what happened",
    "descripción", "descrição", "beschreibung", "mensaje", "texte", "texto",
)  # fmt: skip
TITLE_COLUMNS = ("incident title", "title", "subject", "headline", "summary", "titre", "título", "titel")
_DATE_COLUMNS = (
    "incident date", "post date", "date", "datetime", "date time", "timestamp", "reported at", "reported", "created at",
    "created", "date reported", "report date", "received", "received at", "sent", "submission time", "submission date",
    "submitted at", "time", "when", "fecha", "datum", "today", "start",
)  # fmt: skip
_LOCATION_COLUMNS = (
    "location", "location name", "place", "place name", "address", "where", "locality", "village", "town",
)  # fmt: skip
_CATEGORY_COLUMNS = ("category", "categories", "tags")
EXPECTED_COLUMNS = (
    *ID_COLUMNS, *TEXT_COLUMNS, *TITLE_COLUMNS, *_DATE_COLUMNS, *_LOCATION_COLUMNS, *LATITUDE_COLUMNS,
    *LONGITUDE_COLUMNS,
)  # fmt: skip

# An Ushahidi export does not mark private custom fields, so only these built-in fields count as public text.
_USHAHIDI_TEXT_COLUMNS = ("description", "content", "unstructured description", "incident description")
_USHAHIDI_TITLE_COLUMNS = ("incident title", "title")
_USHAHIDI_LINK = re.compile(r"https?://(?:www\.)?([^\s?#]{1,200}?)/(?:reports/view|api/v\d/posts|posts)/\d+")
_PUBLISHED_VALUES = ("published", "yes", "y", "1", "true", "approved")
_UNPUBLISHED_STATUSES = ("draft", "archived", "unpublished", "under review")
_PERSON_COLUMN = re.compile(
    r"(first|last|middle|given|family|sur|full|your|user|contact|real|reporter|author|sender|caller|submitter|"
    r"respondent)name|^(name|reporter|author|sender|caller|reportedby|submittedby|contactperson|nombres?|apellidos?|"
    r"nom|prénom|nome|vorname|nachname|имя|фамилия|фио|الاسم|姓名|氏名|名前|이름|नम)$"
)
_CONTACT_COLUMN = re.compile(r"phone|mobile|mail|contact|^tel|^cell|whatsapp|^sender$|^from$|msisdn")
_JSON_START = re.compile(rb"[\xef\xbb\xbf\xfe\xff\x1e\0\s]*(\{|\[[\s\0]*[{\]])")


@dataclass(frozen=True)
class LoadOptions:
    """The options of `osmq ingest reports`. A column that is not named is detected."""

    id: str | None = None
    text: str | None = None
    title: str | None = None
    date: str | None = None
    location: str | None = None
    lat: str | None = None
    lon: str | None = None
    label: str | None = None
    credible: str | None = None  # The value of the label column that means credible.
    day_first: bool | None = None
    zone: tzinfo = UTC
    deployment: str | None = None
    encoding: str | None = None


@dataclass
class ReportCells:
    """Unprocessed cells by field. The reporters' names and contacts are used for masking, and are not stored."""

    fields: dict[str, Sequence]
    name_columns: list[list[str]]
    contact_columns: list[list[str]]

    def slice_rows(self, rows: slice) -> ReportCells:
        names, contacts = ([cells[rows] for cells in group] for group in (self.name_columns, self.contact_columns))
        return ReportCells({field: cells[rows] for field, cells in self.fields.items()}, names, contacts)


@dataclass
class ReportFile:
    name: str
    cells: ReportCells
    site: str | None  # The Ushahidi site that all reports link to.
    is_ushahidi: bool
    replaces_labels: bool  # Whether a missing label clears the one from an earlier file.
    row_counts: Counter[str]  # By a phrase for the summary, such as "skipped as malformed".
    notes: list[str]


def is_json(data: bytes) -> bool:
    return bool(_JSON_START.match(data[:1000]))


def is_osmq_listing(table: Table) -> bool:
    """Detect the output of `osmq reports`, whose masked text must not be loaded as reports."""
    return len(table.find_column_indices(["deployment", "basis", "reasons"])) >= 3


def is_survey_export(table: Table) -> bool:
    """Detect a CSV export of Ushahidi v3 or later."""
    return _has_column(table, "survey") and _has_column(table, "post id")


def is_prose(cells: list[str]) -> bool:
    sample = [cell for cell in cells if cell][:200]
    return len(set(sample)) > len(sample) / 2 and sum(cell.count(" ") for cell in sample) >= 4 * len(sample)


def is_personal_column(name: str) -> bool:
    key = normalize_column_name(name)
    return bool(_PERSON_COLUMN.search(key) or _CONTACT_COLUMN.search(key))


def parse_reports(table: Table, options: LoadOptions) -> ReportFile:
    if not len(table):
        raise OsmqError(f"{table.name} holds no reports.")
    if len(table) > MAX_REPORT_COUNT:
        raise OsmqError(f"{table.name} holds more than {MAX_REPORT_COUNT:,} reports. Split it into smaller files.")
    if is_osmq_listing(table):
        raise OsmqError(f"{table.name} is a listing by osmq. Load the verdicts in it with: osmq label reports FILE")
    is_v2 = _has_column(table, "incident title")
    is_ushahidi = is_v2 or is_survey_export(table) or _has_column(table, "post status")
    titles = _merge_columns(table, _USHAHIDI_TITLE_COLUMNS if is_ushahidi else TITLE_COLUMNS, options.title, "--title")
    texts, is_text_guessed = _find_texts(table, options.text, is_ushahidi, any(titles))
    statuses = _parse_statuses(table)
    times, unreadable_date_count = _parse_times(table, options)
    longitudes, latitudes, invalid_point_count = parse_points(table, options.lon, options.lat)
    locations = _merge_columns(table, _LOCATION_COLUMNS, options.location, "--location")
    ids = table.require_column("id", (), override=options.id, option="--id") if options.id else None
    # In Ushahidi v2, NO is the default and means that no moderator has checked the report.
    is_verified_flag = is_v2 and normalize_column_name(options.label or "") == "verified" and not options.credible
    fields: dict[str, Sequence] = {
        "seq": range(len(table)),
        "id": ids or table.find_column(ID_COLUMNS) or [""] * len(table),
        "title": titles,
        "text": texts,
        "location": ["" if GEOPOINT.fullmatch(cell[:100]) else cell for cell in locations],
        "category": _merge_columns(table, _CATEGORY_COLUMNS),
        "reported_s": times.tolist(),
        "longitude": longitudes.tolist(),
        "latitude": latitudes.tolist(),
        "file_verdict": _parse_label_column(table, options, is_verified_flag),
        "is_published": [
            False if guessed else status for guessed, status in zip(is_text_guessed, statuses, strict=True)
        ],
    }
    row_counts = Counter({
        "skipped as malformed": table.skipped_row_count,
        "with a date that cannot be read": unreadable_date_count,
        "with unusable coordinates": invalid_point_count,
        "unpublished, so visible only to the owner": statuses.count(False),
        "with text from a custom field that may be private, so visible only to the owner; if the field is public, "
        "name it with --text": sum(is_text_guessed),
    })  # fmt: skip
    notes = [] if options.label else _suggest_label_column(table, is_v2)
    if is_verified_flag:
        notes.append(f"{options.label} = NO means unchecked, and is no verdict. --credible YES takes it as unreliable.")
    if np.isnan(times).all():
        notes.append(
            "Found no date: --since skips these reports, and closures count from now. Name a column with --date."
        )
    if np.isnan(longitudes).all():
        notes.append("Found no position: reports are located by place names. Name the columns with --lat and --lon.")
    cells = ReportCells(fields, _select_columns(table, _PERSON_COLUMN), _select_columns(table, _CONTACT_COLUMN))
    return ReportFile(table.name, cells, _find_site(table), is_ushahidi, is_verified_flag, +row_counts, notes)


def _has_column(table: Table, name: str) -> bool:
    return table.find_column([name]) is not None


def _select_columns(table: Table, pattern: re.Pattern[str]) -> list[list[str]]:
    return [table.columns[i] for i, name in enumerate(table.header) if pattern.search(normalize_column_name(name))]


def _merge_columns(table: Table, names: Sequence[str], override: str | None = None, option: str = "") -> list[str]:
    """Return each row's first nonempty cell among the columns `names`. Ushahidi repeats columns for each survey."""
    if override:
        table.require_column(override, (), override=override, option=option)
    columns = [table.columns[index] for index in table.find_column_indices([override] if override else names)]
    return columns[0] if len(columns) == 1 else _coalesce_cells([*columns, [""] * len(table)])


def _coalesce_cells(columns: list[list[str]]) -> list[str]:
    return [next(filter(None, cells), "") for cells in zip(*columns, strict=True)]


def _find_texts(
    table: Table, override: str | None, is_ushahidi: bool, has_titles: bool
) -> tuple[list[str], list[bool]]:
    """Return each row's text, and whether it is from a custom field of a survey."""
    is_survey, surveys = is_survey_export(table), table.find_column(["survey"])
    has_builtin_fields = is_survey or (is_ushahidi and table.find_column_indices(_USHAHIDI_TEXT_COLUMNS))
    names = _USHAHIDI_TEXT_COLUMNS if has_builtin_fields else TEXT_COLUMNS
    texts, is_guessed = _merge_columns(table, names, override, "--text"), [False] * len(table)
    if override or all(texts) or (not is_survey and (has_titles or table.find_column_indices(names))):
        return texts, is_guessed
    other_fields = [*names, *TITLE_COLUMNS, *_LOCATION_COLUMNS, *_CATEGORY_COLUMNS, *_DATE_COLUMNS, "survey"]
    known_indices = table.find_column_indices(other_fields)
    prose_columns = [
        cells
        for index, (name, cells) in enumerate(zip(table.header, table.columns, strict=True))
        if index not in known_indices and is_prose(cells) and not is_personal_column(name)
    ]
    if not (is_survey and surveys):
        if len(prose_columns) != 1:
            raise table.build_missing_error("text column", "--text")
        return prose_columns[0], is_guessed
    # A survey can rename its description. If it has one, its other fields are no substitute for an empty cell.
    described_surveys = {survey for survey, text in zip(surveys, texts, strict=True) if text}
    titles = _merge_columns(table, _USHAHIDI_TITLE_COLUMNS)
    rows = zip(surveys, titles, texts, _coalesce_cells([texts, *prose_columns]), strict=True)
    final_texts = [text if title and survey in described_surveys else guess for survey, title, text, guess in rows]
    return final_texts, [final_text != text for final_text, text in zip(final_texts, texts, strict=True)]


def _parse_statuses(table: Table) -> list[bool | None]:
    """Return whether each post is published, or None if the table has no status. An unknown value is False."""
    if cells := table.find_column(["post status", "approved"]):
        return [cell.casefold().removesuffix(".0") in _PUBLISHED_VALUES for cell in cells]
    # A column "status" often holds a workflow state instead, such as open or closed.
    states = dict.fromkeys(_UNPUBLISHED_STATUSES, False) | {"published": True}
    return [states.get(cell.casefold()) for cell in table.find_column(["status"]) or [""] * len(table)]


def _parse_times(table: Table, options: LoadOptions) -> tuple[np.ndarray, int]:
    """Return Unix seconds or NaN per row, and the count of nonempty cells that could not be parsed."""
    if options.date:
        table.require_column("date", (), override=options.date, option="--date")
    indices = table.find_column_indices([options.date] if options.date else _DATE_COLUMNS)
    index = next((index for index in indices if any(table.columns[index])), None)
    if index is None:
        return np.full(len(table), np.nan), 0
    cells = table.columns[index]
    if times_of_day := table.find_column(["time"]):
        pairs = zip(cells, times_of_day, strict=True)
        cells = [f"{day} {time}" if day and ":" not in day and ":" in time[:3] else day for day, time in pairs]
    # Kobo writes _submission_time in UTC without an offset.
    is_utc = "utc" in table.header[index].lower() or table.header[index] == "_submission_time"
    times = parse_dates(cells, day_first=options.day_first, zone=UTC if is_utc else options.zone, name=table.name)
    times[(times <= 0) | (times > 1e10)] = np.nan
    return times, int((np.isnan(times) & np.array(list(map(bool, cells)))).sum())


def _parse_label_column(table: Table, options: LoadOptions, is_verified_flag: bool) -> list[bool | None]:
    if not options.label:
        return [None] * len(table)
    cells = table.require_column("label", (), override=options.label, option="--label")
    labels = parse_labels(cells, table.name, options.credible)
    return [label or None for label in labels] if is_verified_flag else labels


def _suggest_label_column(table: Table, is_v2: bool) -> list[str]:
    indices = table.find_column_indices(["label", "credible"])
    # "No" in a column "verified" is a verdict only if unchecked reports are left blank.
    indices += [index for index in table.find_column_indices(["verified"]) if not (is_v2 or all(table.columns[index]))]
    names = [table.header[index] for index in indices[:1]]
    return [f"To learn from the column {name}, load it with: osmq ingest reports FILE --label {name}" for name in names]


def _find_site(table: Table) -> str | None:
    matches = map(_USHAHIDI_LINK.fullmatch, _merge_columns(table, ("incident link", "url"))[:100])
    sites = {match[1].lower() if match else None for match in matches}
    return sites.pop() if len(sites) == 1 else None
