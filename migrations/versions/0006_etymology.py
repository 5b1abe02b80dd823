"""Store Wikidata's redirects and imprecise dates, and replace the etymology tables' packed integers with text."""

import sqlalchemy as sa
from alembic import op

revision = "0006_etymology"
down_revision = "0005_tag_evidence"

RENAMED_COLUMNS = {
    "wikidata_places": {"sitelinks": "sitelink_count"},
    "person_profiles": {
        "fields": "field_mask",
        "sitelinks": "sitelink_count",
        "numeral": "regnal_number",
        "titles": "title_kinds",
        "sounds": "phonetic_codes",
    },
    "person_keys": {"district": "coarse_cell_id", "bearers": "person_count", "entries": "qids"},
    "place_words": {"core": "normalized_name"},
    "streets": {"block": "grid_cell_id", "district": "coarse_cell_id"},
    "street_candidates": {
        "core": "normalized_name",
        "prior_share": "prior_fraction",
        "prior_lead": "prior_margin",
        "rivals": "strong_candidate_count",
        "bearers": "person_count",
        "route": "match_type",
        "role": "name_part",
        "rare_form": "is_rare_form",
        "declined": "is_inflected",
        "last_match": "last_word_match",
        "first_match": "first_word_match",
        "second_match": "second_word_match",
        "parts_matched": "matched_variant_fraction",
        "joint": "street_word_position",
        "titles": "title_kinds",
        "particles": "particle_count",
        "plain_words": "non_name_word_count",
        "other_meaning": "word_class",
        "last_is_given": "is_last_word_given_name",
        "local_article": "has_local_article",
        "fields": "field_mask",
        "sitelinks": "sitelink_count",
        "person_words": "person_word_count",
        "person_titles": "person_title_kinds",
    },
    "street_links": {"accepted": "is_accepted"},
}
NAME_PARTS = "'{surname,mononym,middle_name,territory,given_name}'::text[]"
MATCH_TYPES = "'{full_name,regnal_number,initial,single_word,mononym,concatenated,leading_words,last_word}'::text[]"
STREET_WORD_POSITIONS = "'{absent,prefix,after_space,after_hyphen,compound}'::text[]"
WORD_CLASSES = "'{unknown,proper_noun,common_word,toponymic}'::text[]"
TITLE_KINDS = ("saint", "ruler", "noble", "church", "military", "learned", "office", "family", "epithet")
IS_LIVING = "death_year IS NULL AND coalesce(birth_year > 1915, FALSE)"


def upgrade() -> None:
    op.create_table(
        "wikidata_redirects",
        sa.Column("qid", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("target_qid", sa.BigInteger, nullable=False),
        schema="osmq_data",
    )
    for table, new_names in RENAMED_COLUMNS.items():
        for old_name, new_name in new_names.items():
            op.alter_column(table, old_name, new_column_name=new_name, schema="osmq_data")
    op.execute(f"""
        ALTER INDEX osmq_data.place_words_core RENAME TO place_words_normalized_name;
        ALTER INDEX osmq_data.streets_block RENAME TO streets_grid_cell_id;

        ALTER TABLE osmq_data.wikidata_persons ADD birth_century smallint, ADD is_deceased boolean;
        ALTER TABLE osmq_data.wikidata_persons
            ALTER birth_century TYPE smallint USING sign(birth_year) * ceil(abs(birth_year) / 100.0),
            ALTER is_deceased TYPE boolean USING death_year IS NOT NULL,
            ALTER is_deceased SET NOT NULL;

        ALTER TABLE osmq_data.person_profiles ADD is_living boolean;
        ALTER TABLE osmq_data.person_profiles
            ALTER title_kinds TYPE text[] USING {decode_title_kinds("title_kinds")},
            ALTER is_living TYPE boolean USING {IS_LIVING},
            ALTER is_living SET NOT NULL;

        ALTER TABLE osmq_data.person_keys ADD name_parts text[];
        UPDATE osmq_data.person_keys SET (qids, name_parts) = (
            SELECT array_agg(entry / 8), array_agg(({NAME_PARTS})[mod(entry, 8) + 1]) FROM unnest(qids) AS entry
        );
        ALTER TABLE osmq_data.person_keys ALTER name_parts SET NOT NULL;

        ALTER TABLE osmq_data.street_candidates ADD is_living boolean;
        ALTER TABLE osmq_data.street_candidates
            ALTER match_type TYPE text USING ({MATCH_TYPES})[match_type + 1],
            ALTER name_part TYPE text USING ({NAME_PARTS})[name_part + 1],
            ALTER street_word_position TYPE text USING ({STREET_WORD_POSITIONS})[street_word_position + 1],
            ALTER word_class TYPE text USING ({WORD_CLASSES})[word_class + 1],
            ALTER title_kinds TYPE text[] USING {decode_title_kinds("title_kinds")},
            ALTER person_title_kinds TYPE text[] USING {decode_title_kinds("person_title_kinds")},
            ALTER is_living TYPE boolean USING {IS_LIVING},
            ALTER is_living SET NOT NULL;
    """)


def decode_title_kinds(column: str) -> str:
    """Return the SQL expression that converts the bitmask in `column` to an array of names."""
    elements = (f"CASE WHEN {column} & {1 << bit} > 0 THEN '{kind}' END" for bit, kind in enumerate(TITLE_KINDS))
    return f"array_remove(ARRAY[{', '.join(elements)}], NULL)"
