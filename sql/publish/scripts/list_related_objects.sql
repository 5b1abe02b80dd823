-- What the map draws with a finding: its members, the objects that its evidence names and, if its road class is
-- questioned, the roads that touch it.
WITH finding AS (
    SELECT members, tag_key, evidence FROM osmq_data.findings
    WHERE finding_id = %(finding_id)s
),

member_ids AS (SELECT m.* FROM finding AS f, osmq_internal.unnest_members(f.members) AS m),

ids AS (
    SELECT * FROM member_ids
    UNION
    SELECT r.* FROM finding AS f, osmq_internal.unnest_members(array(
        SELECT (regexp_matches(concat(f.evidence -> 'related', f.evidence -> 'term'), '[a-z]+/[0-9]{1,18}', 'g'))[1]
    )) AS r
    UNION
    SELECT 'way' AS osm_type, other.way_id AS osm_id
    FROM finding AS f, member_ids AS m
    INNER JOIN osmq_data.ways AS own ON m.osm_type = 'way' AND own.way_id = m.osm_id
    INNER JOIN osmq_data.ways AS other ON own.line && other.line AND own.node_ids && other.node_ids
    WHERE f.tag_key = 'highway' AND osmq.is_road(other.highway)
)

SELECT
    i.osm_type, i.osm_id, m.osm_id IS NOT NULL AS is_member, o.tags ->> 'name' AS name,
    coalesce(o.tags ->> 'highway', osmq.poi_category(o.tags)) AS category,
    CASE WHEN o.tags ? 'highway' AND st_dimension(o.geom) = 1 THEN osmq.oneway(o.tags) ELSE 0 END AS oneway,
    st_asgeojson(o.geom, 7)::json AS geometry
FROM ids AS i
LEFT JOIN member_ids AS m USING (osm_type, osm_id)
CROSS JOIN LATERAL (
    SELECT tags, geom FROM osmq_internal.objects
    WHERE osm_type = i.osm_type AND osm_id = i.osm_id
    ORDER BY st_dimension(geom) LIMIT 1
) AS o
ORDER BY is_member DESC, i.osm_type ASC, i.osm_id ASC
LIMIT 500;
