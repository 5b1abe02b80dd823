-- Each edit of each way that was ever a road, with the running counts after it. A row holds until replaced_at.
CREATE TABLE osmq_data.road_edits (
    way_id bigint NOT NULL,
    edited_at timestamptz NOT NULL,
    replaced_at timestamptz NOT NULL,
    -- Of the last edit that was more than a split.
    last_changed_at timestamptz NOT NULL,
    cell_id bigint,
    district_id bigint,
    version integer,
    uid integer,
    -- Who made the way's version; uid differs from it when someone moves nodes.
    version_uid integer,
    versions integer NOT NULL,
    confirmations integer NOT NULL,
    users integer NOT NULL,
    tag_edits integer NOT NULL,
    rollbacks integer NOT NULL,
    tags smallint NOT NULL,
    is_road boolean NOT NULL,
    follows_gap boolean NOT NULL,
    has_gap boolean NOT NULL,
    -- created, edited, moved, split, merged, deleted or restored.
    kind text NOT NULL
);

-- Ways that took a stretch from a road, in a split or a merge.
CREATE TABLE osmq_data.road_handovers (
    giver_id bigint NOT NULL,
    giver_version integer NOT NULL,
    taker_id bigint NOT NULL,
    taker_version integer NOT NULL
);
CREATE INDEX road_handovers_giver ON osmq_data.road_handovers (giver_id);
CREATE INDEX road_handovers_taker ON osmq_data.road_handovers (taker_id);

-- Each value that one of the six tags had on a way, from held_from to held_until. A deletion does not end it.
CREATE TABLE osmq_data.road_values (
    way_id bigint NOT NULL,
    held_from timestamptz NOT NULL,
    held_until timestamptz NOT NULL,
    -- The edit that set the value, which for a split-off way can be one of its parent.
    set_at timestamptz NOT NULL,
    set_on_way_id bigint NOT NULL,
    set_in_version integer,
    -- NULL for an anonymous edit and after a gap.
    set_by integer,
    ended_by integer,
    is_set_on_road boolean NOT NULL,
    is_ended_by_another boolean NOT NULL,
    key text NOT NULL,
    value text NOT NULL
);

CREATE TABLE osmq_data.grid_activity (
    cell_id bigint PRIMARY KEY,
    roads integer NOT NULL,
    road_users integer,
    road_idle_days double precision,
    pois integer NOT NULL,
    poi_users integer,
    poi_idle_days double precision,
    buildings integer NOT NULL,
    building_users integer,
    building_idle_days double precision,
    active boolean,
    geom GEOMETRY (POLYGON, 4326) NOT NULL
);
CREATE INDEX grid_activity_geom ON osmq_data.grid_activity USING gist (geom);

CREATE TABLE osmq_data.road_trust (
    way_id bigint PRIMARY KEY,
    versions integer,
    confirmations integer,
    users integer,
    tag_edits integer,
    rollbacks integer,
    tags integer NOT NULL,
    direct double precision,
    indirect integer,
    stability integer,
    trust double precision,
    trusted boolean,
    days_unchanged double precision,
    cell_id bigint,
    has_gap boolean,
    as_of timestamptz
);

CREATE TABLE osmq_data.contributor_reputation (
    uid integer PRIMARY KEY,
    name_share double precision,
    highway_share double precision,
    oneway_share double precision,
    maxspeed_share double precision,
    bridge_share double precision,
    tunnel_share double precision,
    reputation double precision NOT NULL,
    reputable boolean NOT NULL,
    contributions integer NOT NULL
);

CREATE TABLE osmq_data.trust_cutoffs (
    name text PRIMARY KEY,
    value double precision,
    as_of timestamptz
);

CREATE TABLE osmq_data.correction_risks (
    way_id bigint PRIMARY KEY,
    correction_risk real NOT NULL,
    highway_risk real NOT NULL,
    riskiest_key text NOT NULL,
    -- Names of features; the view words them.
    main_cause text,
    second_cause text
);
