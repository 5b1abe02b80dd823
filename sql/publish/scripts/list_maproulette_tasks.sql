-- One task per OSM object. By default that is each finding's first member, which does not depend on any score. A tag
-- fix changes one object, so with tag_fixes every edited object is a task.
WITH selected AS (
    SELECT
        f.*, s.shape, k.remedy,
        array(SELECT e FROM osmq.finding_edits AS e WHERE e.finding_id = f.finding_id) AS edits
    FROM
        osmq_internal.selected_findings(
            %(kinds)s, %(statuses)s, %(stage)s, %(since)s, %(until)s, %(min_confidence)s, %(area)s, %(search)s
        ) AS f
    INNER JOIN osmq_data.findings AS s USING (finding_id)
    LEFT JOIN osmq.finding_kinds AS k ON k.kind = f.kind
    WHERE f.evidence ->> 'for_mappers' IS DISTINCT FROM 'false'
),

task_findings AS (
    SELECT
        f.*,
        coalesce(
            substring(array_to_string(f.members, ' '), '(?:^| )((?:node|way|relation)/[0-9]+)(?: |$)'),
            'osmq-' || f.finding_id
        ) AS element,
        f.shape AS task_shape,
        to_json(f.edits) AS task_edits
    FROM selected AS f
    WHERE NOT %(tag_fixes)s
    UNION ALL
    SELECT
        f.*,
        edited.osm_type || '/' || edited.osm_id AS element,
        coalesce((
            SELECT o.geom FROM osmq_internal.objects AS o
            WHERE o.osm_type = edited.osm_type AND o.osm_id = edited.osm_id
            ORDER BY o.osm_id LIMIT 1
        ), f.shape) AS task_shape,
        edited.task_edits
    FROM selected AS f, LATERAL (
        SELECT e.osm_type, e.osm_id, json_agg(e) AS task_edits FROM unnest(f.edits) AS e
        WHERE e.osm_id > 0
        GROUP BY e.osm_type, e.osm_id
    ) AS edited
    WHERE %(tag_fixes)s
)

SELECT
    element,
    osmq_internal.get_object_version(split_part(element, '/', 1), substring(element, '/([0-9]+)$')::bigint) AS osm_version,
    (array_agg(st_asgeojson(task_shape, 7) ORDER BY priority DESC, finding_id ASC))[1]::json AS geometry,
    json_agg(
        json_build_object(
            'finding_id', finding_id, 'proposal_hash', osmq_internal.compute_proposal_hash(suggested_value),
            'kind', kind, 'name', name, 'confidence', round(confidence::numeric, 3),
            'priority', round(priority::numeric, 3), 'reason', reason, 'remedy', remedy, 'edits', task_edits
        ) ORDER BY priority DESC, finding_id ASC
    ) AS findings
FROM task_findings
GROUP BY element
ORDER BY max(priority) DESC, element ASC;
