-- needs: publish/tiles, views

CREATE OR REPLACE FUNCTION osmq.districts_tile(z integer, x integer, y integer) RETURNS bytea
LANGUAGE sql STABLE
RETURN (
    SELECT st_asmvt(t, 'districts') FROM (
        SELECT
            name, car_rating, car_reason, bike_rating, bike_reason, foot_rating, foot_reason,
            osmq_internal.project_to_tile(geom, z, x, y) AS geom
        FROM osmq_internal.default_districts
        WHERE geom && (SELECT osmq_internal.get_tile_box(z, x, y))
    ) AS t
);

CALL osmq_internal.declare_tiles('districts', 'Districts, with their rating for routing by car, bike and foot.');
