-- needs: neighbors
-- noqa: disable=LT01, CP03
-- The network's features of one map object or draft object. They do not depend on its label.

CREATE OR REPLACE FUNCTION osmq.name_ngrams(name text) RETURNS SETOF text
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE ROWS 20
BEGIN ATOMIC
    SELECT substr(' ' || word || ' ', start, size) AS ngram
    FROM
        regexp_split_to_table(translate(lower(left(name, 80)), '123456789', '000000000'), '[\s,.()/"-]+') AS word,
        -- Chinese, Japanese and Korean use unigrams and bigrams.
        unnest(CASE WHEN ascii(word) >= 11904 THEN '{1,2}'::integer[] ELSE '{4}' END) AS sizes (size),
        generate_series(1, greatest(length(word) + 3 - size, 1)) AS starts (start)
    WHERE word <> '';
END;

COMMENT ON FUNCTION osmq.name_ngrams IS 'The runs of characters in the words of a name, in any script.';

-- Returns the non-primary tags, as key and as key=value. Keys such as disused:shop would leak the label.
CREATE FUNCTION osmq_internal.list_secondary_tags(tags jsonb) RETURNS SETOF text
LANGUAGE sql IMMUTABLE PARALLEL SAFE ROWS 5
BEGIN ATOMIC
    SELECT unnest(CASE WHEN key LIKE 'addr:%' OR length(value) > 24 THEN ARRAY[key] ELSE ARRAY[key, key || '=' || value] END)
    FROM jsonb_each_text(tags)
    WHERE
        key <> all(osmq_internal.get_primary_keys()) AND split_part(key, ':', 2) <> all(osmq_internal.get_primary_keys())
        AND split_part(key, ':', 1) NOT IN ('name', 'fixme', 'FIXME', 'note') AND NOT osmq_internal.is_metadata_key(key);
END;

CREATE TYPE osmq_internal.tag_target AS (
    object_key bigint, dimension smallint, points integer, area_m2 real, length_m real, bearing real, name_hash integer,
    -- The distance between a line's endpoints, and an area's minimum rotated rectangle.
    span_m real, box_area_m2 real, box_perimeter_m real,
    -- String hashes.
    name_ngrams integer[], secondary_tags integer[],
    -- The nearest objects in the same layer, and the inputs of the search for the other neighbors.
    peer_keys bigint[], peer_distances_dm integer[], lon float8, lat float8, geom geometry, node_ids bigint[],
    -- Maps way ids to the new nodes that a draft inserts.
    inserted_nodes jsonb
);

-- With `is_building_type`, the object's other categories count as secondary tags.
CREATE FUNCTION osmq_internal.compute_tag_features(
    target_key bigint, shape geometry, tags jsonb, nodes bigint[], inserted_nodes jsonb, is_building_type boolean
) RETURNS SETOF osmq_internal.tag_target
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT
        target_key, m.dimension, m.points, m.area_m2, m.length_m, m.bearing, m.name_hash,
        CASE
            WHEN m.dimension = 1 THEN st_distance(st_startpoint(m.projected), st_endpoint(st_geometryn(m.projected, 1)))::real
        END AS span_m,
        st_area(b.box)::real AS box_area_m2,
        st_perimeter(b.box)::real AS box_perimeter_m,
        CASE WHEN tags ? 'name' THEN ARRAY(SELECT hashtext(ngram) FROM osmq.name_ngrams(tags ->> 'name') AS ngram) END AS name_ngrams,
        ARRAY(
            SELECT hashtext(secondary_tag) FROM osmq_internal.list_secondary_tags(tags) AS secondary_tag
            UNION ALL
            SELECT hashtext(category) FROM osmq.categories(tags - 'building') AS category
            WHERE is_building_type
        ) AS secondary_tags,
        n.*, m.center[0] AS lon, m.center[1] AS lat, shape, nodes, inserted_nodes
    FROM
        (SELECT * FROM osmq_internal.measure_tag_object(shape, tags ->> 'name') OFFSET 0) AS m,  -- noqa: AM09, PRS
        LATERAL (SELECT CASE WHEN m.dimension = 2 THEN st_orientedenvelope(m.projected) END AS box OFFSET 0) AS b,  -- noqa: AM09, PRS
        LATERAL (
            SELECT array_agg(object_key) AS peer_keys, array_agg((distance_m * 10)::integer) AS peer_distances_dm
            FROM osmq_internal.find_peer_neighbors(target_key, m.center, m.layer)
        ) AS n;
END;

CREATE FUNCTION osmq_internal.compute_tag_targets(keys bigint[], is_building_type boolean) RETURNS SETOF osmq_internal.tag_target
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT SET enable_memoize = off AS $$
BEGIN
    RETURN QUERY
    SELECT f.*
    FROM
        unnest(keys) AS k (object_key),
        LATERAL (SELECT * FROM osmq_internal.get_tag_source(k.object_key) OFFSET 0) AS s,
        osmq_internal.compute_tag_features(k.object_key, s.geom, s.tags, s.node_ids, NULL, is_building_type) AS f;
END
$$;
