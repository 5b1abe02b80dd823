-- Crowd reports.

CREATE TABLE osmq_data.report_deployments (
    deployment text PRIMARY KEY,
    -- The Ushahidi site that its reports link to, if they do.
    site text
);

-- Text is masked, but for the two columns that say otherwise.
CREATE TABLE osmq_data.reports (
    report_id bigint PRIMARY KEY,
    deployment text NOT NULL REFERENCES osmq_data.report_deployments,
    source_id text NOT NULL,
    title text NOT NULL,
    description text NOT NULL,
    location text NOT NULL,
    category text NOT NULL,
    unmasked text NOT NULL,
    unmasked_location text NOT NULL,
    reported_at timestamptz,
    loaded_at timestamptz NOT NULL DEFAULT now(),
    gave_contact boolean NOT NULL,
    file_verdict boolean,
    geom GEOMETRY (POINT, 4326)
);
CREATE INDEX reports_newest ON osmq_data.reports (reported_at DESC NULLS LAST, report_id);

-- What a search goes through, from the unmasked text. It is not compressed, so that all can be read in a moment.
CREATE TABLE osmq_data.report_lexemes (
    report_id bigint PRIMARY KEY,
    lexemes tsvector NOT NULL
) WITH (toast_tuple_target = 8160);
ALTER TABLE osmq_data.report_lexemes ALTER COLUMN lexemes SET STATISTICS 10;

CREATE TABLE osmq_data.report_lower_texts (
    report_id bigint PRIMARY KEY,
    words text NOT NULL
) WITH (toast_tuple_target = 8160);

-- Human work. Rows are only ever added, and the last one of a report counts.
CREATE TABLE osmq_data.report_labels (
    label_id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    report_id bigint NOT NULL,
    credible boolean NOT NULL,
    labelled_at timestamptz NOT NULL DEFAULT now()
);

-- Human work: what forced training takes out of unreliable messages. The first four are the paper's.
CREATE TABLE osmq_data.report_forced_terms (term text PRIMARY KEY);
INSERT INTO osmq_data.report_forced_terms VALUES
('evacuation centre'), ('road closed'), ('police'), ('hospital'), ('evacuation center'), ('emergency services');

CREATE TABLE osmq_data.gazetteer (
    name text NOT NULL,
    longitude double precision NOT NULL,
    latitude double precision NOT NULL,
    -- How far from its point one can be and still be in the place.
    reach_m real NOT NULL,
    PRIMARY KEY (name, longitude, latitude)
);

CREATE TABLE osmq_data.report_texts (
    report_id bigint PRIMARY KEY,
    wording bigint NOT NULL,
    -- The paper's message, and the same without place names if it has any. NULL where the paper discards it.
    lemmas text,
    placeless_lemmas text
);

CREATE TABLE osmq_data.report_groups (
    report_id bigint PRIMARY KEY,
    similar_group bigint NOT NULL
);

-- The names that the reports have been searched for, so that a diff can tell a new one.
CREATE TABLE osmq_data.report_sought_names (
    name text NOT NULL,
    is_road boolean NOT NULL
);

CREATE TABLE osmq_data.report_mentions (
    report_id bigint NOT NULL,
    name text NOT NULL,
    -- The order in which names count: the location field's come first.
    seq integer NOT NULL,
    in_location boolean NOT NULL,
    -- What the report says of it, should it be a road: closed, flooded or open.
    road_state text,
    PRIMARY KEY (report_id, name)
);

CREATE TABLE osmq_data.report_features (
    report_id bigint PRIMARY KEY,
    has_callback boolean NOT NULL,
    has_number boolean NOT NULL,
    has_link boolean NOT NULL,
    place_agrees boolean,
    default_point boolean NOT NULL,
    placed_by text,
    duplicate_of bigint,
    similar_group bigint NOT NULL,
    fold smallint NOT NULL,
    geom GEOMETRY (POINT, 4326)
);
CREATE INDEX report_features_geom ON osmq_data.report_features USING gist (geom);

-- Listings and the summary read this table alone, so it repeats the deployment, the verdict and the original.
CREATE TABLE osmq_data.report_scores (
    report_id bigint PRIMARY KEY,
    -- The first of its duplicates, which may be itself. NULL if it has none.
    original bigint,
    probability real,
    ask_rank integer,
    verdict boolean,
    deployment text NOT NULL,
    basis text NOT NULL,
    reasons text NOT NULL
);
CREATE INDEX report_scores_ask_rank ON osmq_data.report_scores (ask_rank, report_id);
