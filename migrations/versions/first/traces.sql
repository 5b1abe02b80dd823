-- GPS traces. A trace's id is a hash of its points, so that loading it again changes nothing.
CREATE TABLE osmq_data.traces (
    trace_id bigint PRIMARY KEY,
    name text NOT NULL,
    track text NOT NULL,
    source text NOT NULL,
    mode text NOT NULL CHECK (mode IN ('bike', 'foot', 'car')),
    set_aside text,
    points integer NOT NULL,
    started_at timestamptz,
    loaded_at timestamptz NOT NULL DEFAULT now()
);

-- Cleaned. The slices of one part follow on from each other. `seconds` has one value per point, or is NULL.
CREATE TABLE osmq_data.trace_slices (
    slice_id bigint PRIMARY KEY,
    trace_id bigint NOT NULL REFERENCES osmq_data.traces ON DELETE CASCADE,
    seq integer NOT NULL,
    part integer NOT NULL,
    spikes integer NOT NULL,
    seconds float8[],
    geom GEOMETRY (LINESTRING, 4326) NOT NULL
);
CREATE INDEX trace_slices_trace ON osmq_data.trace_slices (trace_id, seq);
CREATE INDEX trace_slices_geom ON osmq_data.trace_slices USING gist (geom);

-- The network near the traces, cut at its junctions. `seq` is the place in the way of the edge's first node.
CREATE TABLE osmq_data.trace_edges (
    edge_id bigint PRIMARY KEY,
    way_id bigint NOT NULL,
    seq integer NOT NULL,
    source bigint NOT NULL,
    target bigint NOT NULL,
    length_m real NOT NULL,
    geom GEOMETRY (LINESTRING, 4326) NOT NULL
);
CREATE INDEX trace_edges_geom ON osmq_data.trace_edges USING gist (geom);

-- What matching found. `features` is in the order of osmq.stages.traces.diagnosis.FEATURES.
CREATE TABLE osmq_data.trace_matches (
    slice_id bigint PRIMARY KEY REFERENCES osmq_data.trace_slices ON DELETE CASCADE,
    tl real NOT NULL,
    ml real,
    li real,
    ad real,
    ade real,
    fd real,
    dtw real,
    alignment real,
    open_share real NOT NULL,
    outside_m real NOT NULL,
    features real[] NOT NULL,
    way_ids bigint[] NOT NULL,
    -- One element for each edge of which at least half was travelled.
    edge_ids bigint[] NOT NULL,
    forward boolean[] NOT NULL,
    passed_at float8[] NOT NULL,
    speeds_kmh real[] NOT NULL,
    near_end boolean[] NOT NULL,
    geom GEOMETRY (MULTILINESTRING, 4326)
);
CREATE INDEX trace_matches_geom ON osmq_data.trace_matches USING gist (geom);

-- Where a slice breaks a rule, or leaves the network. Driveways at a trace's start or end are not kept.
CREATE TABLE osmq_data.trace_stretches (
    slice_id bigint NOT NULL REFERENCES osmq_data.trace_slices ON DELETE CASCADE,
    cause text NOT NULL,
    way_id bigint,
    geom GEOMETRY (LINESTRING, 4326) NOT NULL
);
CREATE INDEX trace_stretches_slice ON osmq_data.trace_stretches (slice_id);

CREATE TABLE osmq_data.trace_verdicts (
    slice_id bigint PRIMARY KEY REFERENCES osmq_data.trace_slices ON DELETE CASCADE,
    anomaly_probability real NOT NULL,
    cause text NOT NULL,
    second_cause text,
    labelled boolean NOT NULL
);

CREATE TABLE osmq_data.trace_error_indicators (
    slice_id bigint PRIMARY KEY REFERENCES osmq_data.trace_slices ON DELETE CASCADE,
    error_indicator real
);

CREATE TABLE osmq_data.way_usage (
    usage_id bigint PRIMARY KEY,
    edge_id bigint NOT NULL,
    mode text NOT NULL,
    forward boolean NOT NULL,
    rides integer NOT NULL,
    median_speed_kmh real
);
CREATE INDEX way_usage_edge ON osmq_data.way_usage (edge_id);
CREATE INDEX way_usage_rides ON osmq_data.way_usage (rides DESC);

-- Human work. A label keeps the features that the slice had then, so it stays true when the map is mended.
CREATE TABLE osmq_data.trace_labels (
    slice_id bigint PRIMARY KEY,
    cause text NOT NULL,
    second_cause text,
    features jsonb,
    route_hash text,
    labelled_at timestamptz NOT NULL DEFAULT now()
);
