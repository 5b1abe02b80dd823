-- What a region and the collecting database send each other. Both directions are rows of the type region_row.

-- content is a jsonb array of rows of the table, or NULL if they were deleted.
CREATE TYPE osmq_internal.region_row AS (table_name text, row_id bigint, version integer, content jsonb);

CREATE VIEW osmq_internal.collected_tables AS
SELECT table_name, key_column, ('osmq_data.' || table_name)::regclass AS table_oid FROM (
    VALUES
    ('findings', 'finding_id'), ('nodes', 'node_id'), ('points', 'node_id'), ('ways', 'way_id'),
    ('relations', 'relation_id'), ('relation_members', 'relation_id')
) AS t (table_name, key_column);

-- Returns the statement that inserts into target the rows in the jsonb arrays that content_query selects.
CREATE FUNCTION osmq_internal.build_insert_statement(target regclass, content_query text) RETURNS text
LANGUAGE sql STABLE
RETURN format(
    'INSERT INTO %1$s (%2$s) SELECT %2$s FROM (%3$s) AS c (row_array), jsonb_populate_recordset(NULL::%1$s, c.row_array) '
    'ON CONFLICT DO NOTHING',
    target, osmq_internal.list_column_names(target), content_query
);

-- The objects that the page and the exports show with the findings, the highways within 100 m, and the places and
-- districts. A private finding contributes none, as analysts can list the collecting database's objects.
CREATE VIEW osmq_internal.referenced_objects AS
WITH public_findings AS NOT MATERIALIZED (SELECT * FROM osmq_data.findings WHERE NOT is_private),

members AS MATERIALIZED (
    SELECT m.osm_type, m.osm_id, f.tag_key FROM public_findings AS f, osmq_internal.unnest_members(f.members) AS m
),

edited AS MATERIALIZED (SELECT e.osm_type, e.osm_id FROM public_findings AS f, osmq_internal.unnest_edits(f.edits) AS e)

SELECT osm_type, osm_id, TRUE AS is_editable FROM members
UNION
SELECT osm_type, osm_id, TRUE AS is_editable FROM edited
UNION
SELECT 'way' AS osm_type, w.way_id AS osm_id, FALSE AS is_editable
FROM public_findings AS f
INNER JOIN osmq_data.ways AS w ON w.line && osmq.box_around(f.geom, 100) AND w.highway IS NOT NULL
WHERE f.state = 'open'
UNION
SELECT r.osm_type, r.osm_id, FALSE AS is_editable
FROM public_findings AS f, osmq_internal.unnest_members(array(
    SELECT (regexp_matches(concat(f.evidence -> 'related', f.evidence -> 'term'), '[a-z]+/[0-9]{1,18}', 'g'))[1]
)) AS r
UNION
SELECT 'way' AS osm_type, other.way_id AS osm_id, FALSE AS is_editable
FROM members AS m
INNER JOIN osmq_data.ways AS own ON m.osm_type = 'way' AND own.way_id = m.osm_id
INNER JOIN osmq_data.ways AS other ON own.line && other.line AND own.node_ids && other.node_ids
WHERE m.tag_key = 'highway' AND osmq.is_road(other.highway)
UNION
-- The export for JOSM requires the members of an edited relation.
SELECT m.member_type AS osm_type, m.member_id AS osm_id, FALSE AS is_editable
FROM osmq_data.relation_members AS m
WHERE m.relation_id IN (SELECT e.osm_id FROM edited AS e WHERE e.osm_type = 'relation')
UNION
SELECT split_part(key, '/', 1) AS osm_type, split_part(key, '/', 2)::bigint AS osm_id, FALSE AS is_editable
FROM osmq_internal.named_places;

-- Only the export for JOSM needs a way's nodes.
CREATE VIEW osmq_internal.exported_row_ids AS
WITH objects AS MATERIALIZED (SELECT * FROM osmq_internal.referenced_objects),

node_ids AS (
    SELECT osm_id AS node_id FROM objects WHERE osm_type = 'node'
    UNION
    SELECT unnest(w.node_ids) AS node_id FROM osmq_data.ways AS w
    WHERE w.way_id IN (SELECT o.osm_id FROM objects AS o WHERE o.osm_type = 'way' AND o.is_editable)
)

SELECT 'findings' AS table_name, finding_id AS row_id FROM osmq_data.findings
UNION ALL
SELECT unnest('{nodes,points}'::text[]) AS table_name, node_id AS row_id FROM node_ids
UNION ALL
SELECT 'ways' AS table_name, osm_id AS row_id FROM objects WHERE osm_type = 'way'
UNION ALL
SELECT unnest('{relations,relation_members}'::text[]) AS table_name, osm_id AS row_id FROM objects
WHERE osm_type = 'relation';

-- Returns the rows that differ from osmq_data.sent_rows, and records them there as sent.
CREATE FUNCTION osmq_internal.export_region_rows() RETURNS SETOF osmq_internal.region_row
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    t record;
BEGIN
    CREATE TEMPORARY TABLE row_ids AS TABLE osmq_internal.exported_row_ids;
    ANALYZE pg_temp.row_ids;
    FOR t IN TABLE osmq_internal.collected_tables LOOP
        RETURN QUERY EXECUTE format($sql$
            WITH current_rows AS (
                SELECT r.%2$I AS row_id, bit_xor(hashtextextended(r::text, 0)) AS digest FROM %1$s AS r
                WHERE r.%2$I IN (SELECT row_id FROM pg_temp.row_ids WHERE table_name = $1)
                GROUP BY r.%2$I
            ),
            changes AS (
                MERGE INTO osmq_data.sent_rows AS s USING current_rows AS c ON s.table_name = $1 AND s.row_id = c.row_id
                WHEN MATCHED AND s.digest <> c.digest THEN UPDATE SET digest = c.digest
                WHEN NOT MATCHED THEN INSERT VALUES ($1, c.row_id, c.digest)
                RETURNING c.row_id
            ),
            deletions AS (
                DELETE FROM osmq_data.sent_rows AS s
                WHERE s.table_name = $1 AND NOT EXISTS (SELECT FROM current_rows AS c WHERE c.row_id = s.row_id)
                RETURNING s.row_id
            )
            SELECT $1, c.row_id, CASE WHEN $1 <> 'findings' THEN osmq_internal.get_object_version($2, c.row_id) END, (
                SELECT jsonb_agg(r) FROM %1$s AS r WHERE r.%2$I = c.row_id
            )
            FROM changes AS c
            UNION ALL
            SELECT $1, row_id, NULL, NULL FROM deletions
        $sql$, t.table_oid, t.key_column) USING t.table_name, split_part(t.key_column, '_', 1);
    END LOOP;
    DROP TABLE pg_temp.row_ids;
END
$$;

-- Returns what the region needs from the collecting database: the settings, the reviews of its findings, the public
-- reviews in its area and, with includes_findings, its findings as they were last collected.
CREATE FUNCTION osmq_internal.list_rows_for_region(region_name text, includes_findings boolean)
RETURNS SETOF osmq_internal.region_row
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT 'settings', 0::bigint, NULL::integer, jsonb_agg(s) FROM osmq_data.settings AS s
    UNION ALL
    SELECT 'reviews', v.review_id, NULL, jsonb_build_array(v)
    FROM osmq_data.reviews AS v
    WHERE
        EXISTS (
            SELECT FROM osmq_data.region_rows AS r
            WHERE r.table_name = 'findings' AND r.row_id = v.finding_id AND r.region = region_name
        )
        OR NOT v.is_private
        AND st_intersects((SELECT g.coverage FROM osmq_data.regions AS g WHERE g.name = region_name), v.shape)
    UNION ALL
    SELECT table_name, row_id, version, content FROM osmq_data.region_rows
    WHERE includes_findings AND table_name = 'findings' AND region = region_name;
END;

-- Stores the findings in pg_temp.received_rows that this region lacks, so that its stages can close them.
CREATE FUNCTION osmq_internal.restore_findings() RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    EXECUTE osmq_internal.build_insert_statement('osmq_data.findings', $sql$
        SELECT content FROM pg_temp.received_rows
        WHERE table_name = 'findings' AND content -> 0 ->> 'kind' IN (SELECT kind FROM osmq.finding_kinds)
    $sql$);
END
$$;
