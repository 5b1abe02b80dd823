-- needs: publish/tiles, usage
-- noqa: disable=AM06

-- Reads osmq.way_usage, so it has the same privacy filter.
CREATE OR REPLACE FUNCTION osmq.usage_tile(z integer, x integer, y integer) RETURNS bytea
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT SET plan_cache_mode = force_custom_plan AS $$
BEGIN
    RETURN (
        SELECT st_asmvt(t, 'usage') FROM (
            SELECT
                CASE WHEN osmq_internal.is_detail_zoom(z) THEN e.way_id END AS way_id,
                CASE WHEN osmq_internal.is_detail_zoom(z) THEN e.rides ELSE osmq_internal.round_to_power_of_two(e.rides) END AS rides,
                osmq_internal.project_to_tile(st_collect(e.geom), z, x, y) AS geom
            FROM (
                SELECT way_id, sum(rides)::integer AS rides, (array_agg(geom))[1] AS geom
                FROM (
                    SELECT edge_id, way_id, rides, geom FROM osmq.way_usage
                    WHERE geom && osmq_internal.get_tile_box(z, x, y)
                    ORDER BY rides DESC
                    LIMIT 20000
                ) AS top_usage
                GROUP BY edge_id, way_id
            ) AS e
            GROUP BY 1, 2
            ORDER BY 2
        ) AS t
    );
END
$$;

CALL osmq_internal.declare_tiles(
    'usage', 'Rides per piece of a way, over both directions and all modes, from the 20,000 largest counts on the tile.'
);
