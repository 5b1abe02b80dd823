-- The findings that a filter selects, by descending priority.
SELECT
    finding_id, kind, status, round(confidence::numeric, 3)::float8 AS confidence, name, osm_type, osm_id, tag_key,
    current_value, suggested_value, reason, url,
    round(st_x(geom)::numeric, 7)::float8 AS lon, round(st_y(geom)::numeric, 7)::float8 AS lat,
    first_seen, reviewer, reviewed_at, note, members, evidence,
    round(impact::numeric, 3)::float8 AS impact, round(priority::numeric, 3)::float8 AS priority,
    review_id, corrected_value,
    (SELECT r.edits FROM osmq_internal.reviewed_findings AS r WHERE r.finding_id = f.finding_id) AS edits
FROM (
    SELECT *
    FROM
        osmq_internal.selected_findings(
            %(kinds)s, %(statuses)s, %(stage)s, %(since)s, %(until)s, %(min_confidence)s, %(area)s, %(search)s
        )
    WHERE %(finding_id)s::bigint IS NULL OR finding_id = %(finding_id)s
    ORDER BY priority DESC, finding_id ASC
    LIMIT %(row_limit)s OFFSET %(row_offset)s
) AS f
ORDER BY f.priority DESC, finding_id ASC;
