-- needs: publish/tiles, predictions
-- noqa: disable=AM06

CREATE OR REPLACE FUNCTION osmq.roads_tile(z integer, x integer, y integer) RETURNS bytea
LANGUAGE sql STABLE
RETURN (
    SELECT st_asmvt(t, 'roads') FROM (
        SELECT
            CASE WHEN osmq_internal.is_detail_zoom(z) THEN h.way_id END AS way_id, h.name, h.highway,
            CASE WHEN s.is_selected THEN s.suggested ELSE s.predicted END AS predicted,
            CASE WHEN osmq_internal.is_detail_zoom(z) THEN s.suspicion ELSE osmq_internal.round_to_legend_step(s.suspicion) END AS suspicion,
            osmq_internal.project_to_tile(st_collectionextract(st_collect(h.geom), 2), z, x, y) AS geom
        FROM osmq_internal.list_tile_highways(z, x, y) AS h
        LEFT JOIN osmq_data.road_scores AS s USING (way_id)
        WHERE osmq.is_road(h.highway)
        GROUP BY 1, 2, 3, 4, 5
    ) AS t
);

CALL osmq_internal.declare_tiles('roads', 'Roads with their tagged and predicted class, and the suspicion.');
