-- needs: publish/tiles, roads, grid
-- noqa: disable=AM06

CREATE OR REPLACE FUNCTION osmq.trust_tile(z integer, x integer, y integer) RETURNS bytea
LANGUAGE sql STABLE
RETURN (
    SELECT st_asmvt(t, 'trust') FROM (
        SELECT
            CASE WHEN osmq_internal.is_detail_zoom(z) THEN h.way_id END AS way_id,
            h.name,
            CASE WHEN osmq_internal.is_detail_zoom(z) THEN r.trust ELSE osmq_internal.round_to_legend_step(r.trust) END AS trust,
            CASE
                WHEN osmq_internal.is_detail_zoom(z) THEN r.correction_risk ELSE osmq_internal.round_to_legend_step(r.correction_risk)
            END AS correction_risk,
            CASE WHEN z >= 15 THEN r.risk_reason END AS risk_reason,
            osmq_internal.project_to_tile(st_collectionextract(st_collect(h.geom), 2), z, x, y) AS geom
        FROM osmq_internal.list_tile_highways(z, x, y) AS h
        INNER JOIN osmq.road_trust AS r USING (way_id)
        GROUP BY 1, 2, 3, 4, 5
    ) AS t
);

CALL osmq_internal.declare_tiles('trust', 'Roads with their trust and their probability of a correction.');

CREATE OR REPLACE FUNCTION osmq.grid_tile(z integer, x integer, y integer) RETURNS bytea
LANGUAGE sql STABLE
RETURN (
    SELECT st_asmvt(t, 'grid') FROM (
        SELECT
            active, roads, road_users, round(road_idle_days) AS road_idle_days, pois, buildings,
            osmq_internal.project_to_tile(geom, z, x, y) AS geom
        FROM osmq.grid_activity
        WHERE z >= 10 AND geom && (SELECT osmq_internal.get_tile_box(z, x, y))
    ) AS t
) || (
    -- At lower zoom levels, each run of equal cells in a grid row is one box.
    SELECT st_asmvt(t, 'grid') FROM (
        SELECT c.active, osmq_internal.project_to_tile(st_setsrid(st_extent(c.geom), 4326), z, x, y) AS geom
        FROM (
            SELECT active, geom, cell_id - row_number() OVER (PARTITION BY active ORDER BY cell_id) AS run
            FROM osmq.grid_activity
            WHERE z BETWEEN 7 AND 9 AND geom && (SELECT osmq_internal.get_tile_box(z, x, y))
        ) AS c
        GROUP BY c.active, c.run
    ) AS t
);

CALL osmq_internal.declare_tiles('grid', 'The activity of mappers in each 1 km cell, from zoom 7.');
