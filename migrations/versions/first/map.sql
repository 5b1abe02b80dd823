-- The map as loaded. Version, time and uid are NULL where the file has none.

CREATE TABLE osmq_data.map (
    only_row boolean PRIMARY KEY DEFAULT TRUE CHECK (only_row),
    sources text[] NOT NULL,
    -- A hash of the files and options, by which a repeated load is skipped.
    fingerprint text,
    data_date timestamptz,
    loaded_at timestamptz NOT NULL DEFAULT now(),
    counts jsonb NOT NULL,
    replication_url text,
    replication_sequence bigint,
    replication_timestamp timestamptz,
    chosen_area GEOMETRY (MULTIPOLYGON, 4326),
    header_box GEOMETRY (MULTIPOLYGON, 4326),
    coverage GEOMETRY (MULTIPOLYGON, 4326)
);

-- The coverage again, cut into small pieces for fast point-in-polygon tests.
CREATE TABLE osmq_data.coverage_pieces (geom GEOMETRY (POLYGON, 4326) NOT NULL);
CREATE INDEX coverage_pieces_geom ON osmq_data.coverage_pieces USING gist (geom);

-- Every node, in OSM's own unit of 1e-7 degrees.
CREATE TABLE osmq_data.nodes (
    node_id bigint NOT NULL,
    edited_at timestamptz,
    lon_e7 integer NOT NULL,
    lat_e7 integer NOT NULL,
    version integer,
    uid integer
);
CREATE UNIQUE INDEX nodes_id ON osmq_data.nodes (node_id);

-- The nodes that have tags.
CREATE TABLE osmq_data.points (
    node_id bigint NOT NULL,
    tags jsonb NOT NULL,
    geom GEOMETRY (POINT, 4326) NOT NULL
);
CREATE UNIQUE INDEX points_id ON osmq_data.points (node_id);
CREATE INDEX points_geom ON osmq_data.points USING gist (geom);

-- A way has a line or an area, never both. A line has several parts where nodes are missing.
CREATE TABLE osmq_data.ways (
    way_id bigint NOT NULL,
    edited_at timestamptz,
    version integer,
    uid integer,
    -- NULL, or why the geometry is not simply the nodes in order.
    flaw text CHECK (flaw IN ('clipped', 'no_length', 'repaired')),
    highway text GENERATED ALWAYS AS (tags ->> 'highway') STORED,
    tags jsonb NOT NULL,
    node_ids bigint[] NOT NULL,
    line GEOMETRY (MULTILINESTRING, 4326),
    area GEOMETRY (MULTIPOLYGON, 4326)
);
CREATE UNIQUE INDEX ways_id ON osmq_data.ways (way_id);
CREATE INDEX ways_line ON osmq_data.ways USING gist (line) WHERE line IS NOT NULL;
CREATE INDEX ways_area ON osmq_data.ways USING gist (area) WHERE area IS NOT NULL;
CREATE INDEX ways_flawed_nodes ON osmq_data.ways USING gin (node_ids) WHERE flaw IS NOT NULL;

CREATE TABLE osmq_data.relations (
    relation_id bigint NOT NULL,
    edited_at timestamptz,
    version integer,
    uid integer,
    tags jsonb NOT NULL,
    area GEOMETRY (MULTIPOLYGON, 4326)
);
CREATE UNIQUE INDEX relations_id ON osmq_data.relations (relation_id);
CREATE INDEX relations_area ON osmq_data.relations USING gist (area) WHERE area IS NOT NULL;

CREATE TABLE osmq_data.relation_members (
    relation_id bigint NOT NULL,
    member_id bigint NOT NULL,
    seq integer NOT NULL,
    member_type text NOT NULL,
    role text NOT NULL
);
CREATE UNIQUE INDEX relation_members_id ON osmq_data.relation_members (relation_id, seq);
CREATE INDEX relation_members_member ON osmq_data.relation_members (member_id);
