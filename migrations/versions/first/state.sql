-- What osmq knows of itself.

CREATE TABLE osmq_data.installation (
    only_row boolean PRIMARY KEY DEFAULT TRUE CHECK (only_row),
    version text NOT NULL,
    digest text NOT NULL,
    -- The views and functions that this release put into the schema osmq.
    public_names text[] NOT NULL
);

-- An input without a row is absent.
CREATE TABLE osmq_data.revisions (
    input text PRIMARY KEY,
    revision text NOT NULL
);

CREATE TABLE osmq_data.stage_states (
    stage text PRIMARY KEY,
    -- The revisions behind the stage's results.
    used jsonb,
    -- The revision of "edits" when it last worked through the whole map.
    renewed_at bigint NOT NULL,
    outcome text NOT NULL CHECK (outcome IN ('done', 'too_little_data', 'failed')),
    message text,
    finished_at timestamptz NOT NULL,
    seconds real NOT NULL,
    -- The lines on its results, once somebody has asked for them.
    summary text[]
);

CREATE TABLE osmq_data.settings (
    name text PRIMARY KEY,
    value double precision,
    default_value double precision,
    lowest double precision NOT NULL,
    highest double precision NOT NULL,
    description text NOT NULL,
    CONSTRAINT value_between_lowest_and_highest CHECK (value BETWEEN lowest AND highest)
);

CREATE TABLE osmq_data.models (
    stage text NOT NULL,
    name text NOT NULL,
    trained_at timestamptz NOT NULL DEFAULT now(),
    details jsonb NOT NULL,
    libraries jsonb NOT NULL,
    content bytea NOT NULL,
    PRIMARY KEY (stage, name)
);

CREATE TABLE osmq_data.runs (
    run_id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    started_at timestamptz NOT NULL,
    seconds real NOT NULL,
    stage_seconds jsonb NOT NULL,
    data_date timestamptz,
    new_findings integer NOT NULL,
    fixed_findings integer NOT NULL,
    open_findings integer NOT NULL,
    error text
);
