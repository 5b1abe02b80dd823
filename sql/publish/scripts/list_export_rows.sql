SELECT
    f.finding_id, f.kind, f.status, round(f.confidence::numeric, 3)::float8 AS confidence, f.name, f.osm_type, f.osm_id,
    osmq_internal.get_object_version(f.osm_type, f.osm_id) AS osm_version,
    f.tag_key, f.current_value, f.suggested_value, f.reason, f.url,
    round(st_x(f.geom)::numeric, 7)::float8 AS lon, round(st_y(f.geom)::numeric, 7)::float8 AS lat,
    f.stage, f.first_seen, f.reviewed_at, f.note, array_to_string(f.members, ' ') AS members,
    f.evidence::text AS evidence, (SELECT m.data_date FROM osmq_data.map AS m) AS data_date,
    round(f.impact::numeric, 3)::float8 AS impact, round(f.priority::numeric, 3)::float8 AS priority, f.corrected_value,
    to_jsonb(array(
        SELECT to_jsonb(e) - 'finding_id' FROM osmq.finding_edits AS e
        WHERE e.finding_id = f.finding_id
    ))::text AS edits,
    st_asbinary(s.shape) AS geom
FROM
    osmq_internal.selected_findings(
        %(kinds)s, %(statuses)s, %(stage)s, %(since)s, %(until)s, %(min_confidence)s, %(area)s, %(search)s
    ) AS f
INNER JOIN osmq_data.findings AS s USING (finding_id)
ORDER BY f.priority DESC, f.finding_id ASC;
