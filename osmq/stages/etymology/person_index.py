"""Builds the person index. Python parses the names, and SQL keeps the top persons of each key."""

from sqlalchemy import delete

from osmq.db import Database, batches, rows_to_columns
from osmq.db.tables import etymology as tables
from osmq.stages.etymology.names.keys import PHONETIC_KEY_PREFIX
from osmq.stages.etymology.names.languages import load_languages
from osmq.stages.etymology.names.normalization import normalize_word, split_words
from osmq.stages.etymology.names.person_names import PersonNameEntry, build_person_name_entry

PERSON_BATCH_SIZE = 20_000
_PERSON_KEY_TYPE = "osmq_internal.person_key"


def build_person_index(db: Database) -> None:
    qids = db.read_columns(tables.wikidata_persons, columns=["qid"])["qid"]
    qid_ranges = [(batch[0], batch[-1]) for batch in batches.split_keys(qids, PERSON_BATCH_SIZE)]
    targets = tables.person_profiles, _PERSON_KEY_TYPE
    with batches.run_staged_batches(db, "etymology: indexing persons", _stage_persons, qid_ranges, targets):
        db.execute_script("etymology/index_persons", phonetic_key_prefix=PHONETIC_KEY_PREFIX)


def index_place_names(db: Database, source: str) -> None:
    """Store the normalized settlement names from `source`, which is "wikidata" or "map"."""
    places = db.read_columns(f"osmq_internal.{source}_place_names")
    names = [" ".join(map(normalize_word, split_words(name.lower()))) for name in places.pop("name")]
    db.execute(delete(tables.place_words).filter_by(source=source))
    db.copy_rows(tables.place_words, {**places, "normalized_name": names, "source": [source] * len(names)})


def _stage_persons(db: Database, writer: batches.StagingWriter, qid_range: tuple[int, int]) -> None:
    language_codes = list(load_languages())
    rows = [
        (person["qid"], *entry)
        for person in db.fetch_rows("osmq_internal.list_persons_to_index", [*qid_range, [*language_codes, "mul"]])
        if (entry := build_person_name_entry(person["names"], person["family_names"], person["is_known_by_given_name"]))
    ]
    db.execute_script("etymology/create_person_batch_tables")
    db.copy_rows("pg_temp.person_name_entries", rows_to_columns(("qid", *PersonNameEntry._fields), rows))
    first_qid, last_qid = qid_range
    db.execute_script("etymology/profile_persons", first_qid=first_qid, last_qid=last_qid, languages=language_codes)
    writer.insert_from(tables.person_profiles, "pg_temp.batch_profiles")
    writer.insert_from(_PERSON_KEY_TYPE, "pg_temp.batch_keys")
