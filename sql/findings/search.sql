-- Removes case, diacritics and punctuation. The column search_name of osmq_data.findings has the same expression.
CREATE FUNCTION osmq_internal.normalize_name(name text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN regexp_replace(
    translate(regexp_replace(normalize(lower(name), nfd), '[\u0300-\u036f]', '', 'g'), 'ħłøđı', 'hlodi'),
    '[- ''’.]+', ' ', 'g'
);

-- The boundaries, and the place nodes that share no boundary's name. `key` is a value for --place.
CREATE VIEW osmq_internal.named_places AS
SELECT osm_type || '/' || osm_id::text AS key, name, admin_level, geom FROM osmq.boundaries
WHERE tags ? 'place' OR tags ->> 'boundary' = 'administrative'
UNION ALL
SELECT 'node/' || node_id::text AS key, tags ->> 'name' AS name, NULL AS admin_level, geom FROM osmq_data.points
WHERE
    tags ? 'place' AND tags ->> 'place' IN ('city', 'town', 'village', 'suburb', 'quarter', 'neighbourhood')
    AND tags ? 'name' AND tags ->> 'name' NOT IN (SELECT b.name FROM osmq.boundaries AS b);

-- Returns the ids of the findings whose name contains search_text, that lie in a place with these words in its name
-- (or within 1 km of such a node), or that have it as their id or as a member: 123, w123, way/123 or its URL.
CREATE FUNCTION osmq_internal.search_findings(search_text text) RETURNS SETOF bigint
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT SET plan_cache_mode = force_custom_plan AS $$
DECLARE
    words pg_catalog.text := trim(osmq_internal.normalize_name(search_text));
    id_parts pg_catalog.text[] := regexp_match(
        lower(trim(search_text)), '^(?:https?://[^/]+/)?(n|w|r|node|way|relation)?[/ ]?([0-9]{1,18})(?:#.*)?$'
    );
BEGIN
    RETURN QUERY
    SELECT f.finding_id FROM osmq_data.findings AS f WHERE words <> '' AND strpos(f.search_name, words) > 0;
    RETURN QUERY
    WITH places AS MATERIALIZED (
        SELECT CASE WHEN st_dimension(p.geom) = 2 THEN p.geom ELSE st_buffer(p.geom::geography, 1000)::geometry END AS geom
        FROM osmq_internal.named_places AS p
        WHERE strpos(' ' || osmq_internal.normalize_name(p.name) || ' ', ' ' || words || ' ') > 0
    )

    SELECT f.finding_id FROM places AS p INNER JOIN osmq_data.findings AS f ON st_intersects(p.geom, f.geom);
    RETURN QUERY
    SELECT f.finding_id FROM osmq_data.findings AS f
    WHERE id_parts IS NOT NULL AND (
        f.finding_id = id_parts[2]::bigint OR f.members && array(
            SELECT t.osm_type || '/' || id_parts[2] FROM unnest('{node,way,relation}'::text[]) AS t (osm_type)
            WHERE starts_with(t.osm_type, coalesce(id_parts[1], ''))
        )
    );
END
$$;
