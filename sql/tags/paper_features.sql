-- needs: objects
-- The features of Karagiannakis et al. (OSMRec). The paper gives the number of bins and their ends, not their edges.

CREATE OR REPLACE FUNCTION osmq.geometry_type(geom geometry) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE
    WHEN st_dimension(geom) = 0 THEN 'Point'
    WHEN st_dimension(geom) = 1 THEN 'LineString'
    WHEN NOT st_isvalid(geom, 0) THEN 'LinearRing'
    ELSE (
        SELECT CASE
            WHEN st_npoints(projected) > 8 AND 4 * pi() * st_area(projected) > 0.94 * st_perimeter(projected) ^ 2 THEN 'Circle'
            WHEN st_npoints(projected) = 5 AND st_area(projected) > 0.94 * st_area(st_orientedenvelope(projected)) THEN 'Rectangle'
            ELSE 'Polygon'
        END
        FROM osmq.in_metres(geom, st_ymin(geom)) AS projected
    )
END;

COMMENT ON FUNCTION osmq.geometry_type IS
'Point, LineString, Circle, Rectangle, Polygon, or LinearRing for an outline that crosses itself.';

CREATE OR REPLACE FUNCTION osmq.name_words(name text) RETURNS SETOF text
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE ROWS 3
BEGIN ATOMIC
    SELECT DISTINCT word FROM regexp_split_to_table(lower(name), '[\s,.()/"-]+') AS word
    WHERE length(word) > 1 AND word NOT IN (
        'the', 'of', 'and', 'at', 'in', 'on', 'to', 'for', 'der', 'die', 'das', 'und', 'am', 'an', 'im', 'zum', 'zur',
        'von', 'de', 'del', 'dels', 'des', 'du', 'di', 'da', 'do', 'la', 'le', 'les', 'el', 'los', 'il', 'et', 'van'
    );
END;

COMMENT ON FUNCTION osmq.name_words IS 'The words of a name in lower case, without stop words.';

CREATE OR REPLACE VIEW osmq.tag_paper_features AS
SELECT
    osmq.object_key(s.osm_type, s.osm_id) AS object_key,
    s.osm_type,
    s.osm_id,
    osmq.geometry_type(s.geom) AS geometry_type,
    o.points,
    o.area_m2,
    e.mean_edge_m,
    e.edge_variance,
    width_bucket(o.points, '{2,3,4,5,6,8,11,16,26,51,101,301}'::integer[]) AS points_bin,
    width_bucket(o.area_m2, '{
        5,10,20,35,50,75,100,125,150,200,250,300,400,500,650,800,1000,1250,1500,2000,2500,3000,3500,4000
    }'::real[]) AS area_bin,
    width_bucket(e.mean_edge_m, '{2,3,4,5,6,7,8,10,12,14,17,20,25,30,35,40,50,60,80,100,150,200}'::float8[]) AS mean_bin,
    width_bucket(ln(e.edge_variance + 0.01), ln(0.1)::float8, ln(20000)::float8, 34) AS variance_bin,
    array(SELECT word FROM osmq.name_words(s.tags ->> 'name') AS word ORDER BY word) AS words,
    osmq.fold(osmq.cell_of(s.geom)) AS fold
FROM osmq_internal.tag_sources AS s
CROSS JOIN osmq_internal.measure_tag_object(s.geom, NULL) AS o
CROSS JOIN LATERAL (
    SELECT coalesce(avg(st_length(geom)), 0) AS mean_edge_m, coalesce(var_pop(st_length(geom)), 0) AS edge_variance
    FROM st_dumpsegments(o.projected)
) AS e
WHERE EXISTS (SELECT FROM osmq.categories(s.tags));

CALL osmq_internal.comment_on_view(
    'osmq.tag_paper_features', 'The features of the published method, for each object that has a category.',
    'object_key', 'A key made of osm_type and osm_id.',
    'osm_type', 'node, way or relation.',
    'osm_id', 'The OSM id.',
    'geometry_type', 'Point, LineString, Polygon, LinearRing, Circle or Rectangle.',
    'points', 'The number of points.',
    'area_m2', 'The area inside a closed way or a multipolygon.',
    'mean_edge_m', 'The mean length of its edges.',
    'edge_variance', 'The variance of those lengths.',
    'points_bin', 'One of 13 ranges, from 0.',
    'area_bin', 'One of 25 ranges; the last begins at 4,000 m².',
    'mean_bin', 'One of 23 ranges, from under 2 m to over 200 m.',
    'variance_bin', 'One of 36 ranges.',
    'words', 'The words of its name, without stop words.',
    'fold', 'The fold of its 1 km cell.'
);
CALL osmq_internal.grant_analyst_select('osmq.tag_paper_features');
