-- pgMapMatch queries the streets near each fix, so they are materialized and indexed.
DROP TABLE IF EXISTS pg_temp.osm2po_streets, pg_temp.osm2po_slices;

-- The network in osm2po's layout. Costs are in hours, and 1e6 forbids a direction. pgRouting reads the backward cost
-- only from a column named reverse_cost.
CREATE TEMPORARY TABLE osm2po_streets ON COMMIT DROP AS
SELECT
    e.id, e.source, e.target, d.km, d.kmh, 41 AS clazz,
    CASE WHEN e.oneway = -1 THEN 1e6 ELSE d.km / d.kmh END AS cost,
    CASE WHEN e.oneway = 1 THEN 1e6 ELSE d.km / d.kmh END AS reverse_cost,
    st_transform(e.geom, %(srid)s) AS geom_way
FROM
    unnest(
        %(ids)s::integer[], %(sources)s::integer[], %(targets)s::integer[], %(oneways)s::integer[],
        %(max_speeds_kmh)s::float8[], %(lines)s::text[]::geometry[]
    ) AS e (id, source, target, oneway, max_kmh, geom),
    LATERAL (SELECT greatest(osmq.length_m(e.geom), 0.01) / 1000 AS km, e.max_kmh / 1.3 AS kmh) AS d;  -- noqa: ST05

CREATE INDEX ON pg_temp.osm2po_streets USING gist (geom_way);
CREATE INDEX ON pg_temp.osm2po_streets (id);
ANALYZE pg_temp.osm2po_streets;

-- pgMapMatch requires timestamps. A slice without them gets a constant speed.
CREATE TEMPORARY TABLE osm2po_slices ON COMMIT DROP AS
SELECT
    s.slice_id,
    CASE
        WHEN s.seconds IS NULL
            THEN st_addmeasure(st_transform(s.geom, %(srid)s), 0, osmq.length_m(s.geom) / %(meters_per_second)s)
        ELSE (
            SELECT
                st_setsrid(st_makeline(
                    st_makepointm(st_x(p.geom), st_y(p.geom), s.seconds[p.path[1]] - s.seconds[1]) ORDER BY p.path
                ), %(srid)s)
            FROM st_dumppoints(st_transform(s.geom, %(srid)s)) AS p
        )
    END AS line
FROM osmq_data.trace_slices AS s
WHERE s.trace_id = any(%(trace_ids)s::bigint[]);

CREATE INDEX ON pg_temp.osm2po_slices (slice_id);
