DELETE FROM osmq_data.check_rows WHERE kind = %(name)s;

INSERT INTO osmq_data.check_rows (
    kind, osm_type, osm_id, name, tag_key, current_value, suggested_value, confidence, impact, reason, evidence, shape
)
WITH located AS MATERIALIZED (
    SELECT
        r.*,
        osmq_internal.get_object_tags(r.osm_type, r.osm_id) AS tags,
        coalesce(
            st_force2d(CASE WHEN st_srid(r.geom) = 0 THEN st_setsrid(r.geom, 4326) ELSE st_transform(r.geom, 4326) END),
            osmq_internal.get_object_shape(r.osm_type, r.osm_id)
        ) AS shape
    FROM jsonb_to_recordset(%(rows)s::jsonb) AS r (
        osm_type text, osm_id bigint, name text, tag_key text, current_value text, suggested_value text,
        confidence real, impact real, reason text, evidence jsonb, geom geometry
    )
)

SELECT
    %(name)s, osm_type, osm_id, coalesce(name, tags ->> 'name'), tag_key, coalesce(current_value, tags ->> tag_key),
    suggested_value, least(greatest(coalesce(confidence, 0.5), 0.001), 0.999), impact, reason, evidence,
    st_makevalid(st_curvetoline(shape))
FROM located
WHERE tags IS NOT NULL AND NOT st_isempty(shape);

UPDATE osmq_data.checks AS c
SET
    error = NULL,
    row_count = %(row_count)s,
    skipped_count = %(row_count)s - (SELECT count(*) FROM osmq_data.check_rows AS r WHERE r.kind = c.name),
    has_map_changed = coalesce(c.map_revision <> m.revision, FALSE),
    map_revision = m.revision
FROM (
    SELECT string_agg(revision, ' ' ORDER BY input) AS revision FROM osmq_data.revisions
    WHERE input IN ('map', 'edits')
) AS m
WHERE c.name = %(name)s;
