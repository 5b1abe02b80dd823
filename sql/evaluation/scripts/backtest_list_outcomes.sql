-- One row per open finding with an object on both maps. The flagged objects are those that it edits or, for a finding
-- without edits, its members. fixed_ids lists those of geometric_ids whose fault is gone.
WITH flagged AS (
    SELECT f.finding_id, e.*
    FROM osmq_data.findings AS f, osmq_internal.unnest_edits(f.edits) AS e
    UNION ALL
    SELECT f.finding_id, m.osm_type, m.osm_id, f.tag_key, f.current_value, NULL AS new_value
    FROM osmq_data.findings AS f, osmq_internal.unnest_members(f.members) AS m
    WHERE f.edits = '[]'
),

outcomes AS (
    SELECT
        finding_id,
        array_agg(DISTINCT o.unit) AS units,
        coalesce(array_agg(DISTINCT o.unit) FILTER (WHERE o.is_corrected), '{}') AS corrected_units,
        bool_or(o.is_retagged) AS is_retagged,
        bool_or(o.is_reshaped) AS is_reshaped,
        bool_or(e.key IS NOT NULL AND o.later_tags ->> e.key IS DISTINCT FROM e.old_value) AS is_key_changed,
        bool_or(o.later_tags ->> e.key = e.new_value) AS has_new_value,
        bool_or(e.new_value IS NOT NULL) AS proposes_value
    FROM flagged AS e
    INNER JOIN pg_temp.compared_objects AS o USING (osm_type, osm_id)
    GROUP BY finding_id
)

SELECT
    f.finding_id, f.kind, f.confidence, f.priority, o.units, o.corrected_units, g.is_geometric,
    f.current_value IS NOT NULL AND NOT g.is_geometric AS has_current_value,
    f.edits <> '[]' AND NOT g.is_geometric AS has_edits,
    g.is_fixed OR o.is_key_changed AS is_addressed,
    -- A mapper has edited the object, and so has had occasion to decide.
    g.is_fixed OR o.is_retagged OR (g.is_geometric AND o.is_reshaped IS TRUE) AS is_decided,
    CASE WHEN o.proposes_value AND NOT g.is_geometric THEN o.has_new_value IS TRUE ELSE g.is_fixed OR o.is_key_changed END AS is_agreed
FROM osmq_data.findings AS f
INNER JOIN outcomes AS o USING (finding_id)
CROSS JOIN LATERAL (
    SELECT
        f.finding_id = any(%(geometric_ids)s::bigint[]) AS is_geometric,
        f.finding_id = any(%(fixed_ids)s::bigint[]) AS is_fixed
) AS g
WHERE f.state = 'open' AND f.stage = any(%(stages)s)
ORDER BY f.priority DESC, f.finding_id ASC;
