-- needs: publish/tiles, credibility

-- The query is planned per tile: at a low zoom, the index on priority, the view's order, is faster than the spatial index.
CREATE OR REPLACE FUNCTION osmq.reports_tile(z integer, x integer, y integer) RETURNS bytea
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT SET plan_cache_mode = force_custom_plan AS $$
BEGIN
    RETURN (
        SELECT st_asmvt(t, 'reports') FROM (
            SELECT r.report_id, r.title, r.probability, r.credible, r.urgency, r.incident_id, osmq_internal.project_to_tile(r.geom, z, x, y) AS geom
            FROM (
                SELECT report_id, left(title, 100) AS title, probability, credible, urgency, incident_id, geom
                FROM osmq.report_credibility
                WHERE NOT is_private AND priority IS NOT NULL AND geom && osmq_internal.get_tile_box(z, x, y)
                LIMIT 1000
            ) AS r
        ) AS t
    );
END
$$;

CALL osmq_internal.declare_tiles('reports', 'The 1,000 published crowd reports of highest priority on the tile. Titles are masked, and private by default.');
