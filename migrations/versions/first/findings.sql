CREATE TABLE osmq_data.findings (
    finding_id bigint PRIMARY KEY,
    stage text NOT NULL,
    kind text NOT NULL,
    subject text NOT NULL,
    members text[] NOT NULL,
    osm_type text,
    osm_id bigint,
    name text,
    tag_key text,
    current_value text,
    suggested_value text,
    confidence real NOT NULL,
    reason text NOT NULL,
    evidence jsonb NOT NULL,
    state text NOT NULL DEFAULT 'open' CHECK (state IN ('open', 'fixed', 'withdrawn')),
    first_seen timestamptz NOT NULL DEFAULT now(),
    closed_at timestamptz,
    geom GEOMETRY (POINT, 4326) NOT NULL,
    shape GEOMETRY (GEOMETRY, 4326) NOT NULL
);
CREATE INDEX findings_geom ON osmq_data.findings USING gist (geom);
CREATE INDEX findings_confidence ON osmq_data.findings (confidence DESC, finding_id);

-- Human work. Rows are only ever added, and each holds all it needs to outlive its finding.
CREATE TABLE osmq_data.reviews (
    review_id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    finding_id bigint NOT NULL,
    stage text NOT NULL,
    kind text NOT NULL,
    members text[] NOT NULL,
    judged_value text,
    suggested_value text,
    verdict text NOT NULL CHECK (verdict IN ('confirmed', 'dismissed', 'open')),
    reviewer text NOT NULL,
    note text,
    reviewed_at timestamptz NOT NULL DEFAULT now(),
    shape GEOMETRY (GEOMETRY, 4326) NOT NULL
);
CREATE INDEX reviews_members ON osmq_data.reviews USING gin (members) WITH (fastupdate = off);
CREATE INDEX reviews_shape ON osmq_data.reviews USING gist (shape);
