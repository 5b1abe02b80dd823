-- Tagging conventions from iD's tagging schema and the name suggestion index. reference_data.sql fills the tables, and
-- holds the credits and licenses.

-- In `tags`, the value * matches any value. `geometries` is a subset of point, vertex, line, area and relation.
-- iD does not offer a preset that is not searchable: it is generic, incomplete or deprecated.
CREATE TABLE osmq_internal.presets (
    preset_id text NOT NULL,
    tags jsonb NOT NULL,
    geometries text[] NOT NULL,
    is_searchable boolean NOT NULL,
    -- The tags that iD sets when the preset is chosen, or NULL if they are `tags`.
    added_tags jsonb
);

-- The keys of presets and fields. With `is_closed`, iD's fields accept only `known_values`.
CREATE TABLE osmq_internal.known_keys (
    key text PRIMARY KEY,
    known_values text[] NOT NULL,
    field_types text[] NOT NULL,
    is_closed boolean NOT NULL
);

CREATE VIEW osmq_internal.known_tags AS
SELECT key, unnest(known_values) AS value FROM osmq_internal.known_keys;

-- In `old_tags`, * matches any value. In `new_tags`, $1 is that value, and * keeps the key's value or else is "yes".
-- `new_tags` is NULL if there is no replacement.
CREATE TABLE osmq_internal.deprecated_tags (
    old_tags jsonb NOT NULL,
    new_tags jsonb
);

-- Categories, as key=value, that mappers use interchangeably for one business.
CREATE TABLE osmq_internal.category_groups (
    group_name text NOT NULL,
    categories text[] NOT NULL
);

-- `name` is a brand's name or brand tag. `countries` holds ISO 3166-1 alpha-2 codes. It is NULL if the brand is
-- worldwide, or is listed for a region that is not within one country. Join on lower(name); there is no index.
CREATE TABLE osmq_internal.brands (
    name text NOT NULL,
    category text NOT NULL,
    countries text[]
);

-- Returns whether `tags` has every tag in `pattern`, in which the value * matches any value.
CREATE FUNCTION osmq_internal.matches_tag_pattern(tags jsonb, pattern jsonb) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN NOT EXISTS (
    SELECT FROM jsonb_each_text(pattern) AS expected
    WHERE NOT tags ? expected.key OR expected.value NOT IN ('*', tags ->> expected.key)
);
