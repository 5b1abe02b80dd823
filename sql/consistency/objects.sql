-- needs: text

CREATE FUNCTION osmq_internal.get_fine_cell_id(lon float8, lat float8) RETURNS bigint
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN floor((lat + 90) / 0.002)::bigint * 200000 + floor((lon + 180) / 0.003)::bigint;

-- Returns the cell of 10 by 10 fine cells that contains cell_id.
CREATE FUNCTION osmq_internal.get_coarse_cell_id(cell_id bigint) RETURNS bigint
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN cell_id / 2000000 * 200000 + mod(cell_id, 200000) / 10;

-- Returns cell_id and the eight fine cells around it.
CREATE FUNCTION osmq_internal.list_adjacent_cells(cell_id bigint) RETURNS SETOF bigint
LANGUAGE sql IMMUTABLE PARALLEL SAFE ROWS 9
BEGIN ATOMIC
    SELECT cell_id + s.step FROM unnest('{-200001,-200000,-199999,-1,0,1,199999,200000,200001}'::bigint[]) AS s (step);
END;

-- Returns the key=value that best says what an object is.
CREATE FUNCTION osmq_internal.get_main_category(tags jsonb) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN coalesce(
    'highway=' || (tags ->> 'highway'), osmq.poi_category(tags), 'railway=' || (tags ->> 'railway'),
    'waterway=' || (tags ->> 'waterway'), 'aerialway=' || (tags ->> 'aerialway'), 'place=' || (tags ->> 'place'),
    'natural=' || (tags ->> 'natural'), 'landuse=' || (tags ->> 'landuse'), 'man_made=' || (tags ->> 'man_made'),
    'power=' || (tags ->> 'power'), 'barrier=' || (tags ->> 'barrier'), 'building=' || (tags ->> 'building')
);

-- Returns the group of categories within which one may be mistaken for another.
CREATE FUNCTION osmq_internal.get_category_family(category text, dimension smallint) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE
    WHEN split_part(category, '=', 1) IN ('amenity', 'shop', 'tourism', 'leisure', 'office', 'craft', 'healthcare')
        THEN 'poi'
    WHEN split_part(category, '=', 1) IN ('highway', 'waterway') AND dimension = 1 THEN split_part(category, '=', 1)
    WHEN split_part(category, '=', 1) IN ('landuse', 'natural') AND dimension = 2 THEN 'land'
END;

-- Returns the direction from point to next_point, in degrees.
CREATE FUNCTION osmq_internal.compute_azimuth(point geometry, next_point geometry) RETURNS real
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN atan2d((st_x(next_point) - st_x(point)) * cosd(st_y(point)), st_y(next_point) - st_y(point));

-- Returns the length of a line, or the square root of an area.
CREATE FUNCTION osmq_internal.compute_size_m(geom geometry, lat float8) RETURNS real
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE st_dimension(geom)
    WHEN 0 THEN 0
    WHEN 1 THEN st_length(osmq.in_metres(geom, lat))
    ELSE sqrt(st_area(osmq.in_metres(geom, lat)))
END;

-- Every tagged object with geometry, as a row of osmq_data.consistency_objects without its street.
CREATE VIEW osmq_internal.consistency_object_descriptions AS
SELECT
    o.object_key, p.lon, p.lat, osmq_internal.get_fine_cell_id(p.lon, p.lat) AS cell_id,
    CASE WHEN o.is_link THEN o.node_ids[1] END AS first_node_id,
    CASE WHEN o.is_link THEN o.node_ids[cardinality(o.node_ids)] END AS last_node_id,
    CASE
        WHEN o.is_link THEN osmq_internal.compute_azimuth(st_pointn(o.part, 1), st_pointn(o.part, 2))
    END AS first_azimuth,
    CASE
        WHEN o.is_link THEN osmq_internal.compute_azimuth(st_pointn(o.part, -1), st_pointn(o.part, -2))
    END AS last_azimuth,
    osmq_internal.compute_size_m(o.geom, p.lat) AS size_m,
    o.dimension::smallint AS dimension,
    osmq_internal.get_main_category(o.tags) AS category,
    left(o.tags ->> 'name', 255) AS name,
    o.tags
FROM (
    SELECT
        node_id * 4 + 1 AS object_key, tags, geom::geometry, 0 AS dimension, FALSE AS is_link,
        NULL::bigint[] AS node_ids, NULL::geometry AS part
    FROM osmq_data.points
    UNION ALL
    SELECT
        way_id * 4 + 2 AS object_key, tags, coalesce(line, area) AS geom, 1 + (line IS NULL)::integer AS dimension,
        st_numgeometries(line) = 1 AND tags ?| '{highway,railway,waterway}' AS is_link, node_ids,
        st_geometryn(line, 1) AS part
    FROM osmq_data.ways
    UNION ALL
    SELECT
        relation_id * 4 + 3 AS object_key, tags, area AS geom, 2 AS dimension, FALSE AS is_link, NULL AS node_ids,
        NULL AS part
    FROM osmq_data.relations
) AS o
CROSS JOIN LATERAL (
    SELECT (st_xmin(o.geom) + st_xmax(o.geom)) / 2 AS lon, (st_ymin(o.geom) + st_ymax(o.geom)) / 2 AS lat
    OFFSET 0  -- noqa: AM09, PRS
) AS p
WHERE o.geom IS NOT NULL AND o.tags - '{source,created_by}'::text[] <> '{}';

-- Returns the street of each highway with one of these names, or of every named highway if names is NULL.
CREATE FUNCTION osmq_internal.cluster_streets(names text[]) RETURNS TABLE (object_key bigint, street_id bigint)
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT way_id * 4 + 2 AS object_key, min(way_id) OVER (PARTITION BY name, cluster_index) AS street_id
    FROM (
        SELECT
            way_id, tags ->> 'name' AS name,
            st_clusterdbscan(st_envelope(coalesce(line, area)), 0.001, 1)
                OVER (PARTITION BY tags ->> 'name' COLLATE "C") AS cluster_index
        FROM osmq_data.ways
        WHERE
            highway IS NOT NULL AND tags ? 'name' AND coalesce(line, area) IS NOT NULL
            AND (names IS NULL OR tags ->> 'name' = any(names))
    ) AS clustered;
END;

CREATE VIEW osmq_internal.consistency_objects AS
SELECT o.*, s.street_id
FROM osmq_internal.consistency_object_descriptions AS o
LEFT JOIN osmq_internal.cluster_streets(NULL) AS s USING (object_key);

-- OFFSET 0 makes these three functions use their index. Otherwise the planner may scan the whole table for each batch.
CREATE FUNCTION osmq_internal.read_consistency_objects(keys bigint[]) RETURNS SETOF osmq_data.consistency_objects
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT * FROM osmq_data.consistency_objects
    WHERE object_key = any(keys)
    OFFSET 0;  -- noqa: AM09
END;

CREATE FUNCTION osmq_internal.get_consistency_object(key bigint) RETURNS SETOF osmq_data.consistency_objects
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT * FROM osmq_data.consistency_objects
    WHERE object_key = key
    OFFSET 0;  -- noqa: AM09
END;

CREATE FUNCTION osmq_internal.list_cell_objects(cell bigint) RETURNS SETOF osmq_data.consistency_objects
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT * FROM osmq_data.consistency_objects
    WHERE cell_id = cell
    OFFSET 0;  -- noqa: AM09
END;

-- The objects in an order in which neighbors are close together, for batches.
CREATE VIEW osmq_internal.consistency_batch_order AS
SELECT osmq_internal.get_coarse_cell_id(cell_id) * 1000 + mod(cell_id / 200000, 10) AS sort_key, object_key AS key
FROM osmq_data.consistency_objects;

-- Returns the way that continues each end of the ways in keys: one of the same name, or else the straightest. An end
-- has none if the other way's own street passes through the node.
CREATE FUNCTION osmq_internal.find_continuations(keys bigint[])
RETURNS TABLE (object_key bigint, other_key bigint, other_tags jsonb, is_same_direction boolean, branch_count integer)
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT w.object_key, n.object_key AS other_key, n.tags, n.is_same_direction, n.branch_count::integer
    FROM osmq_internal.read_consistency_objects(keys) AS w
    CROSS JOIN LATERAL (
        VALUES (TRUE, w.first_node_id, w.first_azimuth), (FALSE, w.last_node_id, w.last_azimuth)
    ) AS e (is_first, node_id, azimuth)
    CROSS JOIN LATERAL (
        SELECT
            a.*,
            abs(180 - abs(a.azimuth - e.azimuth)) AS turn_degrees,
            count(*) OVER () AS branch_count,
            count(a.name) OVER (PARTITION BY a.name) AS same_name_count
        FROM (
            (
                SELECT object_key, tags, name, category, first_azimuth AS azimuth, NOT e.is_first AS is_same_direction
                FROM osmq_data.consistency_objects WHERE first_node_id = e.node_id
                LIMIT 8  -- noqa: AM09
            )
            UNION ALL
            (
                SELECT object_key, tags, name, category, last_azimuth AS azimuth, e.is_first AS is_same_direction
                FROM osmq_data.consistency_objects WHERE last_node_id = e.node_id
                LIMIT 8  -- noqa: AM09
            )
        ) AS a
        WHERE a.object_key <> w.object_key AND split_part(a.category, '=', 1) = split_part(w.category, '=', 1)
        ORDER BY (a.name = w.name) IS TRUE DESC, turn_degrees ASC, a.object_key ASC
        LIMIT 1
    ) AS n
    WHERE
        w.first_node_id <> w.last_node_id
        AND (n.name = w.name OR n.same_name_count < 2 AND n.turn_degrees < CASE n.branch_count WHEN 1 THEN 100
            ELSE 40 END);
END;

CREATE FUNCTION osmq_internal.has_consistency_objects() RETURNS boolean
LANGUAGE sql STABLE
RETURN EXISTS (SELECT FROM osmq_data.consistency_objects);

CREATE FUNCTION osmq_internal.has_consistency_scores() RETURNS boolean
LANGUAGE sql STABLE
RETURN EXISTS (SELECT FROM osmq_data.consistency_scores);

-- Returns the aspects in which rules compare an object with nearby ones, each with the properties that they read.
CREATE FUNCTION osmq_internal.list_consistency_aspects(
    tags jsonb, category text, dimension smallint, lon float8, lat float8, size_m real
) RETURNS TABLE (aspect text, value jsonb)
LANGUAGE sql IMMUTABLE PARALLEL SAFE ROWS 2
BEGIN ATOMIC
    SELECT a.aspect, jsonb_build_array(a.value, lon, lat, size_m) AS value
    FROM (
        VALUES
        (
            'address', tags ?| '{addr:street,addr:postcode,addr:city,addr:country,addr:state}' OR tags ?& '{highway,name}',
            jsonb_path_query_array(tags, '$.keyvalue() ? (@.key like_regex "^addr:|name")')
        ),
        ('duplicate', osmq_internal.get_category_family(category, dimension) = 'poi' OR category LIKE 'place=%', tags),
        (
            'crossing', dimension > 0,
            to_jsonb(ARRAY[split_part(category, '=', 1), tags ->> 'bridge', tags ->> 'tunnel', tags ->> 'layer', tags ->> 'level'])
        )
    ) AS a (aspect, applies, value)
    WHERE a.applies;
END;
