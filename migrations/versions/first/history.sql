-- Edit history: every version that is not on the map, because a later one replaced it or because it is a deletion.
-- A version held from edited_at until replaced_at, the earliest time of any later version. That is NULL only for a
-- deletion that was never undone.

-- No row if the map came from a snapshot.
CREATE TABLE osmq_data.history (
    only_row boolean PRIMARY KEY DEFAULT TRUE CHECK (only_row),
    -- Up to this time no version is missing but the redacted ones.
    complete_until timestamptz NOT NULL,
    has_uids boolean NOT NULL,
    past_versions bigint NOT NULL,
    objects_with_gaps bigint NOT NULL
);

-- A deletion has no position, and an untagged node has NULL for tags.
CREATE TABLE osmq_data.past_nodes (
    node_id bigint NOT NULL,
    edited_at timestamptz NOT NULL,
    replaced_at timestamptz,
    version integer NOT NULL,
    uid integer,
    lon_e7 integer,
    lat_e7 integer,
    tags jsonb
);
CREATE UNIQUE INDEX past_nodes_id ON osmq_data.past_nodes (node_id, version);

-- A deletion has NULL for tags and nodes.
CREATE TABLE osmq_data.past_ways (
    way_id bigint NOT NULL,
    edited_at timestamptz NOT NULL,
    replaced_at timestamptz,
    version integer NOT NULL,
    uid integer,
    tags jsonb,
    node_ids bigint[]
);
CREATE UNIQUE INDEX past_ways_id ON osmq_data.past_ways (way_id, version);

-- Of the members only the first way is kept, which is enough to say where a multipolygon was.
CREATE TABLE osmq_data.past_relations (
    relation_id bigint NOT NULL,
    edited_at timestamptz NOT NULL,
    replaced_at timestamptz,
    first_way_id bigint,
    version integer NOT NULL,
    uid integer,
    tags jsonb
);
CREATE UNIQUE INDEX past_relations_id ON osmq_data.past_relations (relation_id, version);

-- Human work: the edits of these contributors are stored as anonymous, by every later load too.
CREATE TABLE osmq_data.erased_contributors (uid integer PRIMARY KEY);
