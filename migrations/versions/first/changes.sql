-- The old and the new state of what diffs touched, until every stage has caught up. `edit_count` is the
-- revision of the input "edits" after that diff: the number of objects edited so far.
CREATE TABLE osmq_data.edits (
    edit_count bigint NOT NULL,
    osm_type text NOT NULL,
    osm_id bigint NOT NULL,
    tags jsonb NOT NULL,
    geom GEOMETRY (GEOMETRY, 4326)
);
CREATE INDEX edits_count ON osmq_data.edits (edit_count);

-- What diffs deleted, so that an older diff does not bring it back.
CREATE TABLE osmq_data.deletions (
    osm_id bigint NOT NULL,
    osm_type text NOT NULL,
    version integer,
    PRIMARY KEY (osm_id, osm_type)
);

-- The hash and the name of each change file applied by hand.
CREATE TABLE osmq_data.applied_changes (digest text PRIMARY KEY);

-- Folders, files and URLs that every update reads again.
CREATE TABLE osmq_data.watched (input text PRIMARY KEY);
