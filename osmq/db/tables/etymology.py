"""Wikidata, the person index, streets and their links."""

from sqlalchemy import (
    ARRAY,
    REAL,
    BigInteger,
    Boolean,
    CheckConstraint,
    Column,
    Double,
    Index,
    Integer,
    SmallInteger,
    Table,
    Text,
    text,
)
from sqlalchemy.dialects.postgresql import JSONB

from osmq.db.tables import declare_geometry, declare_key, declare_required, metadata

wikidata_persons = Table(
    "wikidata_persons",
    metadata,
    declare_key("qid", BigInteger),
    Column("label", Text),
    # Each spelling with the languages that use it: {"Karl Marx": ["de", "mul"]}.
    declare_required("labels", JSONB),
    declare_required("aliases", JSONB),
    declare_required("given_names", ARRAY(BigInteger)),
    declare_required("family_names", ARRAY(BigInteger)),
    declare_required("occupations", ARRAY(BigInteger)),
    Column("birth_year", SmallInteger),
    Column("death_year", SmallInteger),
    Column("sex", BigInteger),
    declare_required("born_in", ARRAY(BigInteger)),
    declare_required("died_in", ARRAY(BigInteger)),
    declare_required("buried_in", ARRAY(BigInteger)),
    declare_required("educated_at", ARRAY(BigInteger)),
    declare_required("worked_in", ARRAY(BigInteger)),
    # The language editions with an article.
    declare_required("wikipedias", ARRAY(Text)),
    # Set even if the date is too imprecise for birth_year.
    Column("birth_century", SmallInteger),
    # True even if the date is unknown, or too imprecise for death_year.
    declare_required("is_deceased", Boolean),
)

wikidata_places = Table(
    "wikidata_places",
    metadata,
    declare_key("qid", BigInteger),
    declare_required("labels", ARRAY(Text)),
    Column("located_in", BigInteger),
    declare_required("sitelink_count", SmallInteger),
    Column("lon", Double),
    Column("lat", Double),
)

wikidata_streets = Table(
    "wikidata_streets",
    metadata,
    declare_key("qid", BigInteger),
    declare_required("labels", ARRAY(Text)),
    declare_required("named_after", ARRAY(BigInteger)),
    Column("lon", Double),
    Column("lat", Double),
)

# Given names, family names and occupations.
wikidata_terms = Table(
    "wikidata_terms",
    metadata,
    declare_key("qid", BigInteger),
    declare_required("label", Text),
)

# Items that were merged into another.
wikidata_redirects = Table(
    "wikidata_redirects",
    metadata,
    declare_key("qid", BigInteger),
    declare_required("target_qid", BigInteger),
)

wikidata_link_counts = Table(
    "wikidata_link_counts",
    metadata,
    declare_key("qid", BigInteger),
    declare_required("links", Integer),
)

person_profiles = Table(
    "person_profiles",
    metadata,
    declare_key("qid", BigInteger),
    Column("born_lon", REAL),
    Column("born_lat", REAL),
    Column("died_lon", REAL),
    Column("died_lat", REAL),
    declare_required("field_mask", Integer),
    declare_required("sitelink_count", SmallInteger),
    Column("birth_year", SmallInteger),
    Column("death_year", SmallInteger),
    declare_required("word_count", SmallInteger),
    Column("regnal_number", SmallInteger),
    declare_required("title_kinds", ARRAY(Text)),
    declare_required("has_particle", Boolean),
    declare_required("is_female", Boolean),
    declare_required("initials", Text(collation="C")),
    declare_required("spellings", ARRAY(Text(collation="C"))),
    declare_required("phonetic_codes", ARRAY(Text(collation="C"))),
    declare_required("wikipedias", ARRAY(Text(collation="C"))),
    # The person's places, and those that directly contain them.
    declare_required("place_qids", ARRAY(BigInteger)),
    Column("other_places", declare_geometry("MULTIPOINT")),
    declare_required("is_living", Boolean),
)

# The top persons of a key: worldwide if coarse_cell_id is 0, else among those with a place near that cell.
person_keys = Table(
    "person_keys",
    metadata,
    declare_key("key", Text(collation="C")),
    declare_key("coarse_cell_id", Integer),
    declare_required("person_count", Integer),
    # Parallel arrays, by descending prior.
    declare_required("qids", ARRAY(BigInteger)),
    declare_required("name_parts", ARRAY(Text)),
)

# The names of settlements, which a street may be named after instead of a person.
place_words = Table(
    "place_words",
    metadata,
    declare_required("normalized_name", Text(collation="C")),
    declare_required("source", Text),
    declare_required("is_famous", Boolean),
    declare_required("lon", Double),
    declare_required("lat", Double),
    CheckConstraint("source IN ('wikidata', 'map')", name="place_words_source_check"),
    Index("place_words_normalized_name", "normalized_name"),
)

streets = Table(
    "streets",
    metadata,
    declare_key("street_id", BigInteger),
    declare_required("lon", Double),
    declare_required("lat", Double),
    declare_required("grid_cell_id", BigInteger),
    declare_required("coarse_cell_id", Integer),
    declare_required("fold", SmallInteger),
    declare_required("name", Text),
    declare_required("way_ids", ARRAY(BigInteger)),
    declare_required("untagged_way_ids", ARRAY(BigInteger)),
    # The most frequent value of name:etymology:wikidata, and the resolved ids in all its values.
    Column("tag", Text),
    declare_required("tagged_qids", ARRAY(BigInteger)),
    # The street's own item.
    Column("own_qid", BigInteger),
    # The administrative areas around it, smallest first, and those of them no larger than a county.
    declare_required("area_qids", ARRAY(BigInteger)),
    declare_required("town_qids", ARRAY(BigInteger)),
    declare_required("geom", declare_geometry("MULTILINESTRING")),
    # Its translations, official name, name:etymology and name:etymology:wikipedia.
    declare_required("name_tags", JSONB, server_default=text("'{}'")),
    Index("streets_grid_cell_id", "grid_cell_id"),
    Index("streets_geom", "geom", postgresql_using="gist"),
)

# sql/etymology/matching.sql defines the scores, and sql/etymology/encodings.sql the categories.
street_candidates = Table(
    "street_candidates",
    metadata,
    declare_key("street_id", BigInteger),
    declare_required("qid", BigInteger),
    declare_key("rank", SmallInteger),
    declare_required("language", Text),
    declare_required("normalized_name", Text),
    declare_required("street_word", Text),
    declare_required("prior_score", REAL),
    declare_required("prior_fraction", REAL),
    Column("prior_margin", REAL),
    declare_required("strong_candidate_count", SmallInteger),
    declare_required("person_count", Integer),
    declare_required("match_type", Text),
    declare_required("name_part", Text),
    declare_required("is_rare_form", Boolean),
    declare_required("is_inflected", Boolean),
    declare_required("last_word_match", SmallInteger),
    Column("first_word_match", SmallInteger),
    Column("second_word_match", Boolean),
    Column("initials_match", SmallInteger),
    declare_required("numeral_match", SmallInteger),
    declare_required("title_match", SmallInteger),
    declare_required("particle_match", SmallInteger),
    declare_required("matched_variant_fraction", REAL),
    declare_required("street_word_position", Text),
    declare_required("word_count", SmallInteger),
    declare_required("title_kinds", ARRAY(Text)),
    declare_required("particle_count", SmallInteger),
    declare_required("non_name_word_count", SmallInteger),
    declare_required("word_class", Text),
    declare_required("is_last_word_given_name", Boolean),
    declare_required("has_local_article", Boolean),
    Column("born_km", REAL),
    Column("died_km", REAL),
    Column("nearest_km", REAL),
    declare_required("field_mask", Integer),
    declare_required("sitelink_count", SmallInteger),
    Column("birth_year", SmallInteger),
    Column("death_year", SmallInteger),
    declare_required("is_female", Boolean),
    declare_required("person_word_count", SmallInteger),
    declare_required("person_title_kinds", ARRAY(Text)),
    declare_required("is_living", Boolean),
    # The tag that was matched, and which of its namesakes: see SourcedName.
    declare_required("source_key", Text, server_default=text("'name'")),
    declare_required("part_index", SmallInteger, server_default=text("0")),
    declare_required("part_count", SmallInteger, server_default=text("0")),
)

# The namesakes according to tags, reviews and Wikidata.
street_labels = Table(
    "street_labels",
    metadata,
    declare_key("street_id", BigInteger),
    declare_required("source", Text),
    declare_required("qids", ARRAY(BigInteger)),
    declare_required("rejected_qids", ARRAY(BigInteger)),
    CheckConstraint("source IN ('tag', 'review', 'wikidata')", name="street_labels_source_check"),
)

# Each street's most probable persons, accepted or not.
street_links = Table(
    "street_links",
    metadata,
    declare_key("street_id", BigInteger),
    # The candidate that is the first of qids. NULL if Wikidata states the persons.
    Column("rank", SmallInteger),
    declare_required("probability", REAL),
    declare_required("is_accepted", Boolean),
    declare_required("qids", ARRAY(BigInteger)),
)
