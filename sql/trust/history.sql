-- The versions of the map's objects. A version without a timestamp is valid from -infinity.

CREATE VIEW osmq_internal.node_versions AS
SELECT node_id, version, uid, edited_at, coalesce(replaced_at, 'infinity') AS replaced_at, lon_e7, lat_e7
FROM osmq_data.node_history
UNION ALL
SELECT node_id, version, uid, coalesce(edited_at, '-infinity') AS edited_at, 'infinity' AS replaced_at, lon_e7, lat_e7
FROM osmq_data.nodes;

CREATE VIEW osmq_internal.way_versions AS
SELECT way_id, version, uid, edited_at, coalesce(replaced_at, 'infinity') AS replaced_at, tags, node_ids
FROM osmq_data.way_history
UNION ALL
SELECT way_id, version, uid, coalesce(edited_at, '-infinity') AS edited_at, 'infinity' AS replaced_at, tags, node_ids
FROM osmq_data.ways;

CREATE VIEW osmq_internal.all_time_highways AS
SELECT way_id FROM osmq_data.ways
WHERE highway IS NOT NULL
UNION ALL
SELECT DISTINCT way_id FROM osmq_data.way_history AS p
WHERE tags ? 'highway' AND NOT EXISTS (SELECT FROM osmq_data.ways AS w WHERE w.way_id = p.way_id AND w.highway IS NOT NULL);

-- Returns way_ids and all ways that are connected to them by splits and merges.
CREATE FUNCTION osmq_internal.find_related_ways(way_ids bigint[]) RETURNS TABLE (way_id bigint)
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    WITH RECURSIVE result AS (
        SELECT unnest(way_ids) AS way_id
        UNION
        SELECT h.source_way_id + h.target_way_id - f.way_id AS way_id
        FROM result AS f
        INNER JOIN osmq_data.way_lineage AS h ON f.way_id IN (h.source_way_id, h.target_way_id)
    )

    SELECT way_id FROM result;
END;

CREATE FUNCTION osmq_internal.get_contributor_partition(uid integer, partition_count integer) RETURNS integer
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN abs(coalesce(uid, 0) % partition_count);

CREATE FUNCTION osmq_internal.list_partition_highways(partition_index integer, partition_count integer) RETURNS TABLE (way_id bigint)
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT way_id FROM osmq_internal.way_versions
    WHERE osmq_internal.get_contributor_partition(uid, partition_count) = partition_index
    INTERSECT
    SELECT way_id FROM osmq_internal.all_time_highways;
END;

-- The history has no changeset ids, so the edits of one contributor within an hour count as one upload.
CREATE FUNCTION osmq_internal.is_same_upload(first_time timestamptz, second_time timestamptz) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN first_time - second_time BETWEEN interval '-1 hour' AND interval '1 hour';

-- Returns a join key: the edits of one upload have equal or consecutive keys.
CREATE FUNCTION osmq_internal.compute_upload_key(uid integer, edited_at timestamptz) RETURNS bigint
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN coalesce(uid, 0) * 10000000::bigint + floor(date_part('epoch', edited_at - timestamptz 'epoch') / 3600)::bigint;

CREATE FUNCTION osmq_internal.list_tracked_keys() RETURNS text[]
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN '{name,highway,oneway,maxspeed,bridge,tunnel}'::text[];

-- Returns the values in the order of list_tracked_keys.
CREATE FUNCTION osmq_internal.extract_tracked_values(tags jsonb) RETURNS text[]
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN ARRAY[
    tags ->> 'name', tags ->> 'highway', tags ->> 'oneway', tags ->> 'maxspeed', tags ->> 'bridge', tags ->> 'tunnel'
];

CREATE FUNCTION osmq_internal.get_middle_node(node_ids bigint[]) RETURNS bigint
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN node_ids[cardinality(node_ids) / 2 + 1];

CREATE FUNCTION osmq_internal.get_end_nodes(node_ids bigint[]) RETURNS bigint[]
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN ARRAY[node_ids[1], node_ids[cardinality(node_ids)]];

-- Returns the segments of a way, without their direction.
CREATE FUNCTION osmq_internal.list_node_pairs(node_ids bigint[]) RETURNS TABLE (low bigint, high bigint)
LANGUAGE sql IMMUTABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT least(s.node_id, s.next_node_id) AS low, greatest(s.node_id, s.next_node_id) AS high
    FROM (SELECT unnest(node_ids) AS node_id, unnest(node_ids[2:]) AS next_node_id) AS s
    WHERE s.node_id <> s.next_node_id;
END;

-- Returns the position of a way's node at as_of or, if the extract lacks the node, a point on the way.
CREATE FUNCTION osmq_internal.find_node_position(node bigint, way bigint, as_of timestamptz)
RETURNS TABLE (lon float8, lat float8)
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT st_x(result.geom) AS lon, st_y(result.geom) AS lat
    FROM (
        SELECT coalesce(
            (
                SELECT osmq_internal.make_node_point(lon_e7, lat_e7) FROM osmq_data.nodes
                WHERE node_id = node AND (edited_at > as_of) IS NOT TRUE
            ),
            (
                SELECT osmq_internal.make_node_point(lon_e7, lat_e7) FROM osmq_data.node_history
                WHERE node_id = node AND replaced_at > as_of AND lon_e7 IS NOT NULL
                ORDER BY version LIMIT 1
            ),
            (SELECT osmq_internal.make_node_point(lon_e7, lat_e7) FROM osmq_data.nodes WHERE node_id = node),
            (SELECT osmq.anchor(line) FROM osmq_data.ways WHERE way_id = way)
        ) AS geom
        -- Prevents the planner from repeating the subqueries for each use of the result.
        LIMIT 1  -- noqa: AM09
    ) AS result;
END;

-- Returns the date of the data, or infinity for a file without timestamps.
CREATE FUNCTION osmq_internal.get_trust_date() RETURNS timestamptz
LANGUAGE sql STABLE PARALLEL SAFE
RETURN coalesce(
    (SELECT complete_until FROM osmq_data.history),
    (
        SELECT greatest(data_date, (SELECT max(edited_at) FROM osmq_data.ways)) FROM osmq_data.map
        WHERE data_date IS NOT NULL
    ),
    'infinity'
);

CREATE FUNCTION osmq_internal.has_history() RETURNS boolean
LANGUAGE sql STABLE PARALLEL SAFE
RETURN EXISTS (SELECT FROM osmq_data.history);

CREATE FUNCTION osmq_internal.has_contributors() RETURNS boolean
LANGUAGE sql STABLE PARALLEL SAFE
RETURN EXISTS (SELECT FROM osmq_data.history WHERE has_uids);

CREATE FUNCTION osmq_internal.compute_days_between(earlier timestamptz, later timestamptz) RETURNS float8
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN isfinite(earlier) AND isfinite(later) THEN date_part('epoch', later - earlier) / 86400 END;

-- In UTC, whatever the session's time zone.
CREATE FUNCTION osmq_internal.truncate_to_day(event_time timestamptz) RETURNS timestamptz
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN date_bin('1 day', event_time, timestamptz 'epoch');

-- Returns each way's last edit up to as_of, including deletions.
CREATE FUNCTION osmq_internal.list_last_road_edits(as_of timestamptz) RETURNS SETOF osmq_data.road_edits
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT * FROM osmq_data.road_edits
    WHERE edited_at <= as_of AND (replaced_at > as_of OR replaced_at = 'infinity');
END;
