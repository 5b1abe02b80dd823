-- needs: categories

-- The loader chooses between line and area by a closed way's tags. That would leak the label, so all become areas.
CREATE FUNCTION osmq_internal.polygonize_closed_line(line geometry) RETURNS geometry
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE
    WHEN st_isclosed(line) AND st_npoints(line) > 3 AND st_numgeometries(line) = 1
        THEN st_multi(st_makepolygon(st_geometryn(line, 1)))
    ELSE line
END;

-- Every tagged object that has geometry. A condition on osm_id uses the index of each branch.
CREATE VIEW osmq_internal.tag_sources AS
SELECT 'node' AS osm_type, node_id AS osm_id, tags, ARRAY[node_id] AS node_ids, geom::geometry FROM osmq_data.points
UNION ALL
SELECT 'way' AS osm_type, way_id AS osm_id, tags, node_ids, coalesce(area, osmq_internal.polygonize_closed_line(line)) AS geom
FROM osmq_data.ways
WHERE tags <> '{}' AND (line IS NOT NULL OR area IS NOT NULL)
UNION ALL
SELECT 'relation' AS osm_type, relation_id AS osm_id, tags, '{}'::bigint[] AS node_ids, area::geometry AS geom
FROM osmq_data.relations
WHERE NOT st_isempty(area);

CREATE FUNCTION osmq_internal.get_key_osm_type(object_key bigint) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE object_key & 3 WHEN 1 THEN 'node' WHEN 2 THEN 'way' ELSE 'relation' END;

CREATE FUNCTION osmq_internal.get_tag_source(object_key bigint) RETURNS SETOF osmq_internal.tag_sources
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT * FROM osmq_internal.tag_sources
    WHERE osm_type = osmq_internal.get_key_osm_type(object_key) AND osm_id = object_key >> 2;
END;

-- Returns the midpoint of a line, or else the center of the bounding box.
CREATE FUNCTION osmq_internal.compute_center_point(geom geometry) RETURNS point
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE st_dimension(geom)
    WHEN 0 THEN geom::point
    WHEN 1 THEN st_lineinterpolatepoint(st_geometryn(geom, 1), 0.5)::point
    ELSE center(geom::box)
END;

-- Returns Mercator coordinates with an x offset per layer. The projection is conformal, so it keeps nearest neighbors.
CREATE FUNCTION osmq_internal.project_to_layer(center point, layer integer) RETURNS point
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN point(layer * 1e8::float8 + 111319.5 * center[0], 6378137 * asinh(tan(radians(center[1] * 0.9999999))));

-- Returns an offset of at most 4 mm. It breaks ties deterministically, and lets the index partition coincident objects.
CREATE FUNCTION osmq_internal.compute_jitter(object_key bigint) RETURNS point
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN point(hashint8(object_key) * 1e-12::float8, hashint8(object_key * 4) * 1e-12::float8);

-- Nearest neighbors are searched within a layer. Points and lines are split by whether they have a name, and areas
-- by whether they are larger than most buildings.
CREATE FUNCTION osmq_internal.get_search_layer(dimension integer, is_named boolean, area_m2 float8) RETURNS integer
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN dimension * 2 + (CASE dimension WHEN 2 THEN area_m2 > 1000 ELSE is_named END)::integer;

-- Returns the measures that are stored for every object. OFFSET 0 prevents one evaluation per reference.
CREATE FUNCTION osmq_internal.measure_tag_object(geom geometry, name text)
RETURNS TABLE (
    center point, projected geometry, layer integer, dimension smallint, points integer, area_m2 real, length_m real,
    bearing real, name_hash integer
)
LANGUAGE sql IMMUTABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT
        center,
        projected,
        osmq_internal.get_search_layer(dimension, name IS NOT NULL, st_area(projected)) AS layer,
        dimension::smallint,
        st_npoints(projected) AS points,
        st_area(projected)::real AS area_m2,
        (st_length(projected) + st_perimeter(projected))::real AS length_m,
        CASE
            WHEN dimension = 1 THEN degrees(st_azimuth(st_startpoint(projected), st_endpoint(st_geometryn(projected, 1))))::real
        END AS bearing,
        coalesce(hashtext(lower(name)), 0) AS name_hash
    FROM (
        SELECT
            osmq_internal.compute_center_point(geom) AS center,
            osmq.in_metres(geom, st_ymin(geom)) AS projected,
            st_dimension(geom) AS dimension
        OFFSET 0  -- noqa: AM09, PRS
    ) AS base_measures;
END;

CREATE VIEW osmq_internal.tag_batch_order AS
SELECT osmq.object_key(osm_type, osm_id) AS key, osmq.object_key(osm_type, osm_id) AS sort_key FROM osmq_internal.tag_sources;

CREATE FUNCTION osmq_internal.compute_tag_objects(keys bigint[]) RETURNS SETOF osmq_data.tag_objects
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT SET enable_memoize = off AS $$
BEGIN
    RETURN QUERY
    SELECT
        k.object_key, osmq_internal.project_to_layer(m.center, m.layer) + osmq_internal.compute_jitter(k.object_key),
        m.dimension, m.points, m.area_m2, m.length_m, m.bearing, m.name_hash,
        c.categories, CASE WHEN c.categories = '{}' THEN osmq_internal.classify_uncategorized_tags(s.tags) END
    FROM
        unnest(keys) AS k (object_key),
        LATERAL (SELECT * FROM osmq_internal.get_tag_source(k.object_key) OFFSET 0) AS s,
        osmq_internal.measure_tag_object(s.geom, s.tags ->> 'name') AS m,
        LATERAL (SELECT coalesce(array_agg(category), '{}') AS categories FROM osmq.categories(s.tags) AS category) AS c;
END
$$;

-- Replaces tag_objects with the staged rows. Unchanged rows are kept, which avoids index updates.
CREATE FUNCTION osmq_internal.merge_staged_tag_objects() RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    IF EXISTS (SELECT FROM osmq_data.tag_objects) THEN
        DELETE FROM osmq_data.tag_objects AS o
        WHERE NOT EXISTS (
            SELECT FROM pg_temp.new_tag_objects AS n
            WHERE n.object_key = o.object_key AND n.location ~= o.location
                AND (n.dimension, n.points, n.area_m2, n.length_m, n.bearing, n.name_hash, n.categories, n.uncategorized_class)
                IS NOT DISTINCT FROM (o.dimension, o.points, o.area_m2, o.length_m, o.bearing, o.name_hash, o.categories, o.uncategorized_class)
        );
        INSERT INTO osmq_data.tag_objects
        SELECT object_key, location, dimension, points, area_m2, length_m, bearing, name_hash, categories, uncategorized_class
        FROM pg_temp.new_tag_objects AS n
        WHERE NOT EXISTS (SELECT FROM osmq_data.tag_objects AS o WHERE o.object_key = n.object_key);
        ANALYZE osmq_data.tag_objects;
    ELSE
        PERFORM osmq_internal.truncate_and_drop_indexes('{tag_objects}');
        PERFORM osmq_internal.merge_staged_rows('osmq_data.tag_objects');
        PERFORM osmq_internal.recreate_indexes('{tag_objects}');
    END IF;
END
$$;

-- The label is the object's concatenated categories, or else its uncategorized class.
CREATE VIEW osmq_internal.tag_neighbor_features AS
SELECT
    object_key, coalesce(uncategorized_class, array_to_string(categories, chr(31))) AS label, uncategorized_class IS NULL AS has_category,
    dimension, points, area_m2, length_m, bearing, name_hash
FROM osmq_data.tag_objects;

-- The categories that reviewers confirmed, or gave instead of the proposal, for objects that still have none.
CREATE VIEW osmq_internal.tag_review_labels AS
SELECT o.object_key, ARRAY[r.suggested_value] AS categories
FROM osmq_internal.current_reviews AS r, osmq_internal.unnest_members(ARRAY[r.member]) AS m, osmq_data.tag_objects AS o
WHERE
    r.kind = 'missing_category' AND r.verdict = 'confirmed' AND o.object_key = osmq.object_key(m.osm_type, m.osm_id)
    AND o.categories = '{}' AND split_part(r.suggested_value, '=', 1) = any(osmq_internal.get_primary_keys());

-- A uniform sample of one to two million objects, or all if there are fewer. It bounds the memory for training.
CREATE VIEW osmq_internal.tag_object_sample AS
SELECT * FROM osmq_data.tag_objects
WHERE mod(hashint8(object_key), (SELECT greatest(count(counted.object_key) / 1000000, 1) FROM osmq_data.tag_objects AS counted)) = 0;

-- Returns the labels of the category model or, with `is_building_type`, of the building type model.
CREATE FUNCTION osmq_internal.get_tag_training_labels(is_building_type boolean) RETURNS TABLE (object_key bigint, label text)
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT object_key, array_to_string(categories, chr(31)) AS label FROM osmq_internal.tag_object_sample
    WHERE NOT is_building_type AND uncategorized_class IS NULL
    UNION ALL
    SELECT object_key, categories[1] AS label FROM osmq_internal.tag_review_labels
    WHERE NOT is_building_type
    UNION ALL
    SELECT object_key, category
    FROM (SELECT object_key, unnest(categories) AS category FROM osmq_internal.tag_object_sample) AS object_categories
    WHERE is_building_type AND category LIKE 'building=%' AND category <> 'building=yes';
END;

-- The objects that get suggestions.
CREATE VIEW osmq_internal.tag_unlabeled_objects AS
SELECT object_key, uncategorized_class IS NULL AS is_building_type FROM osmq_data.tag_objects
WHERE
    (uncategorized_class IS NOT NULL OR 'building=yes' = any(categories))
    AND object_key NOT IN (SELECT object_key FROM osmq_internal.tag_review_labels);
