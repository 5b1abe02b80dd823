-- Every tagged object, as its neighbours see it.
CREATE TABLE osmq_data.tag_objects (
    object_key bigint NOT NULL,
    -- In Mercator metres. Each layer of objects lies in a strip of its own, so that one index serves them all.
    spot point NOT NULL,
    dimension smallint NOT NULL,
    points integer NOT NULL,
    area_m2 real NOT NULL,
    length_m real NOT NULL,
    bearing real,
    name_hash integer NOT NULL,
    categories text[] NOT NULL,
    -- What an object without a category is, as far as its tags say: an entrance, an address and so on.
    detail text
);
CREATE UNIQUE INDEX tag_objects_key ON osmq_data.tag_objects (object_key);
CREATE INDEX tag_objects_spot ON osmq_data.tag_objects USING spgist (spot);

-- The best tags of an object, best first.
CREATE TABLE osmq_data.tag_scores (
    object_key bigint PRIMARY KEY,
    is_building_type boolean NOT NULL,
    tags text[] NOT NULL,
    scores real[] NOT NULL
);
CREATE INDEX tag_scores_osm_id ON osmq_data.tag_scores ((object_key >> 2));

CREATE TABLE osmq_data.tag_misspellings (
    object_key bigint NOT NULL,
    key text NOT NULL,
    value text NOT NULL,
    uses integer NOT NULL,
    common_key text NOT NULL,
    common_value text NOT NULL,
    common_uses integer NOT NULL,
    confidence real NOT NULL,
    PRIMARY KEY (object_key, key)
);
