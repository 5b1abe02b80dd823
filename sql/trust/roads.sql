-- needs: grid, risk

-- Returns the six direct measures and the days since the last edit. A measure that the file lacks is NULL.
CREATE FUNCTION osmq_internal.compute_road_measures(as_of timestamptz)
RETURNS TABLE (
    way_id bigint, versions integer, confirmations integer, users integer, tag_edits integer, rollbacks integer,
    tags integer, days_unchanged float8, cell_id bigint, has_gap boolean
)
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    WITH available AS MATERIALIZED (
        SELECT osmq_internal.has_history() AS has_history, osmq_internal.has_contributors() AS has_uids
    )

    SELECT
        e.way_id,
        CASE WHEN k.has_history THEN e.versions ELSE e.version END AS versions,
        CASE WHEN k.has_uids THEN e.confirmations END AS confirmations,
        CASE WHEN k.has_uids THEN e.users END AS users,
        CASE WHEN k.has_history THEN e.tag_edits END AS tag_edits,
        CASE WHEN k.has_history THEN e.rollbacks END AS rollbacks,
        e.tags::integer AS tags,
        osmq_internal.compute_days_between(e.last_changed_at, as_of) AS days_unchanged,
        e.cell_id,
        CASE WHEN k.has_history THEN e.has_gap END AS has_gap
    FROM osmq_internal.list_last_road_edits(as_of) AS e, available AS k
    WHERE e.is_road;
END;

-- Equations 1 to 4 of the paper. The grid is passed in, so that a refresh computes it once. With way_ids,
-- only these roads are scored, by the stored cut-offs.
CREATE FUNCTION osmq_internal.compute_road_trust(
    as_of timestamptz, grid osmq_data.grid_activity[], way_ids bigint[] DEFAULT NULL
)
RETURNS SETOF osmq_data.road_trust
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    WITH measures AS MATERIALIZED (
        SELECT * FROM osmq_internal.compute_road_measures(as_of)
        WHERE way_ids IS NULL OR way_id = any(way_ids)
    ),

    cutoffs AS MATERIALIZED (
        SELECT
            osmq_internal.compute_cutoff('versions', array_agg(versions), way_ids IS NOT NULL) AS versions,
            osmq_internal.compute_cutoff('confirmations') AS confirmations,
            osmq_internal.compute_cutoff('users', array_agg(users), way_ids IS NOT NULL) AS users,
            osmq_internal.compute_cutoff('tag_edits') AS tag_edits,
            osmq_internal.compute_cutoff('rollbacks') AS rollbacks,
            osmq_internal.compute_cutoff('tags', array_agg(tags), way_ids IS NOT NULL) AS tags,
            osmq_internal.compute_cutoff('days_unchanged', array_agg(days_unchanged), way_ids IS NOT NULL) AS days_unchanged
        FROM measures
    ),

    indicators AS (
        SELECT
            m.*,
            (m.versions >= c.versions)::integer * (SELECT osmq.setting('trust.weight_versions'))
            + (m.confirmations >= c.confirmations)::integer * (SELECT osmq.setting('trust.weight_confirmations'))
            + (m.users >= c.users)::integer * (SELECT osmq.setting('trust.weight_users'))
            + (m.tag_edits < c.tag_edits)::integer * (SELECT osmq.setting('trust.weight_tag_edits'))
            + (m.rollbacks < c.rollbacks)::integer * (SELECT osmq.setting('trust.weight_rollbacks'))
            + (m.tags >= c.tags)::integer * (SELECT osmq.setting('trust.weight_tags')) AS direct,
            CASE WHEN g.cell_id IS NULL THEN 0 ELSE g.active::integer END AS indirect,
            (m.days_unchanged >= c.days_unchanged)::integer AS stability
        FROM measures AS m
        CROSS JOIN cutoffs AS c
        LEFT JOIN unnest(grid) AS g USING (cell_id)
    ),

    -- Rounded, so that a sum of tenths is equal to a cut-off typed with the same digits.
    scores AS MATERIALIZED (
        SELECT
            *,
            round(1e9 * (
                direct * (SELECT osmq.setting('trust.weight_direct'))
                + indirect * (SELECT osmq.setting('trust.weight_indirect'))
                + stability * (SELECT osmq.setting('trust.weight_stability'))
            )) / 1e9 AS trust
        FROM indicators
    )

    SELECT
        way_id, versions, confirmations, users, tag_edits, rollbacks, tags, round(1e9 * direct) / 1e9 AS direct,
        indirect, stability, trust,
        trust >= (SELECT osmq_internal.compute_cutoff('trust', array_agg(s.trust), way_ids IS NOT NULL) FROM scores AS s)
            AS trusted,
        days_unchanged, cell_id, has_gap, nullif(as_of, 'infinity') AS scored_as_of
    FROM scores;
END;

CREATE OR REPLACE FUNCTION osmq.road_trust_at(as_of timestamptz)
RETURNS TABLE (
    way_id bigint, versions integer, confirmations integer, users integer, tag_edits integer, rollbacks integer,
    tags integer, direct float8, indirect integer, stability integer, trust float8, trusted boolean,
    days_unchanged float8, cell_id bigint, has_gap boolean
)
LANGUAGE sql STABLE PARALLEL SAFE SECURITY DEFINER
BEGIN ATOMIC
    SELECT
        way_id, versions, confirmations, users, tag_edits, rollbacks, tags, direct, indirect, stability, trust, trusted,
        days_unchanged, cell_id, has_gap
    FROM osmq_internal.compute_road_trust(
        as_of, array(SELECT row(g.*)::osmq_data.grid_activity FROM osmq.grid_activity_at(as_of) AS g)
    );
END;

COMMENT ON FUNCTION osmq.road_trust_at IS
'The paper''s scores of the roads at some time of the history, with the cut-offs of that time.';

CREATE OR REPLACE VIEW osmq.road_trust AS
SELECT
    t.way_id, t.versions, t.confirmations, t.users, t.tag_edits, t.rollbacks, t.tags, t.direct, t.indirect,
    t.stability, t.trust, t.trusted, k.correction_risk, k.highway_risk,
    osmq_internal.format_risk_reason(k.riskiest_key, r.tags ->> k.riskiest_key, k.main_cause, k.second_cause) AS risk_reason,
    r.highway, r.name, t.days_unchanged, t.cell_id, t.has_gap, t.as_of, r.geom
FROM osmq_data.road_trust AS t
INNER JOIN osmq.roads AS r USING (way_id)
LEFT JOIN osmq_data.correction_risks AS k USING (way_id);

CALL osmq_internal.comment_on_view(
    'osmq.road_trust', 'The scores of each road from its edit history. A measure that the loaded file lacks is NULL.',
    'way_id', 'The OSM way.',
    'versions', 'Its versions, with those of the way that it was split off. Without history, its version number.',
    'confirmations', 'Versions that left the six tags and the geometry as another contributor had left them.',
    'users', 'The contributors who edited it or moved its nodes.',
    'tag_edits', 'Edits of name, highway, oneway, maxspeed, bridge, tunnel or the geometry.',
    'rollbacks', 'Versions that deleted it or restored an earlier state.',
    'tags', 'How many of the six tags it has.',
    'direct', 'The paper''s direct indicator: the weights of the six counts that pass their cut-offs.',
    'indirect', '1 if its cell is active, else 0.',
    'stability', 'The paper''s time indicator: 1 if it has been unchanged for long, else 0.',
    'trust', 'The paper''s trust, from 0 to 1. It describes the past and does not predict corrections.',
    'trusted', 'Whether trust reaches its cut-off.',
    'correction_risk', 'The probability that a value of the six tags is changed or removed within two years.',
    'highway_risk', 'The same probability for highway=* alone.',
    'risk_reason', 'The tag that is most at risk, and why.',
    'highway', 'Its class as tagged.',
    'name', 'Its name.',
    'days_unchanged', 'Days from its last edit, not counting splits, to as_of.',
    'cell_id', 'Its cell in grid_activity.',
    'has_gap', 'True if versions are missing, as after a redaction.',
    'as_of', 'The date of the data from which this row was computed.',
    'geom', 'The line.'
);
CALL osmq_internal.grant_analyst_select('osmq.road_trust');
