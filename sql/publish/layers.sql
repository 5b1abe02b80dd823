-- needs: tiles

CREATE OR REPLACE FUNCTION osmq.findings_tile(z integer, x integer, y integer, query json DEFAULT '{}') RETURNS bytea
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT SET plan_cache_mode = force_custom_plan AS $$
DECLARE
    kinds pg_catalog.text[] := string_to_array(nullif(query ->> 'kind', ''), ',');
    statuses pg_catalog.text[] := string_to_array(nullif(coalesce(query ->> 'status', 'open'), 'all'), ',');
    min_confidence real := query ->> 'min_confidence';
BEGIN
    RETURN (
        SELECT st_asmvt(t, 'findings') FROM (
            SELECT finding_id, kind, stage, status, confidence, priority, osmq_internal.project_to_tile(geom, z, x, y) AS geom
            FROM (
                SELECT finding_id, kind, stage, status, confidence, priority, geom
                FROM osmq_internal.selected_findings(kinds, statuses, NULL, NULL, NULL, min_confidence, NULL)
                WHERE geom && osmq_internal.get_tile_box(z, x, y)
                ORDER BY priority DESC, finding_id
                LIMIT 1000
            ) AS top_findings
        ) AS t
    );
END
$$;

CALL osmq_internal.declare_tiles(
    'findings', 'The tile''s 1,000 findings with the highest priority. The query may hold kind, status and min_confidence.'
);

-- Returns the bounding box of all features in the views that have a legend, or NULL if there is none.
CREATE FUNCTION osmq_internal.compute_layer_extent() RETURNS geometry
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    extent geometry;
BEGIN
    EXECUTE (
        SELECT format(
            'SELECT st_extent(geom)::geometry FROM (%s) AS features',
            string_agg(format('SELECT geom FROM osmq.%I', view), ' UNION ALL ')
        )
        FROM osmq_internal.qgis_layer_options
        WHERE legend IS NOT NULL AND 'osmq.' || view IN (SELECT name FROM osmq_internal.analyst_views)
    ) INTO extent;
    RETURN extent;
END
$$;
