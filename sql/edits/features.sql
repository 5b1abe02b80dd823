-- needs: context, trust/history

-- Each edit's features. They use the map as it was after the edit's batch, so later edits do not change them.
CREATE VIEW osmq_internal.edit_features AS
SELECT
    e.edit_id,
    t.tag_key,
    e.old_tags ->> t.tag_key AS old_value,
    e.new_tags ->> t.tag_key AS new_value,
    concat_ws('=', g.category_key, g.tags ->> g.category_key) AS category,
    e.old_tags ->> 'name' AS old_name,
    e.new_tags ->> 'name' AS new_name,
    e.old_tags IS NULL AS is_creation,
    e.new_tags IS NULL AS is_deletion,
    st_dimension(coalesce(e.old_geom, e.new_geom)) AS dimension,
    osmq_internal.estimate_impact(g.tags) AS importance,
    osmq_internal.get_highway_level(g.tags ->> 'highway') AS highway_level,
    g.old_length_m,
    -- Some files have a placeholder from 1970, before OpenStreetMap began.
    CASE WHEN e.old_edited_at > '2004-01-01Z' THEN osmq_internal.compute_days_between(e.old_edited_at, e.edited_at) END AS age_days,
    e.old_version,
    t.lost_tag_count,
    t.added_tag_count,
    t.changed_tag_count,
    t.unknown_value_count,
    t.unknown_tag,
    t.max_number_ratio,
    coalesce(e.old_tags ? g.category_key AND NOT e.new_tags ? g.category_key, FALSE) AS loses_category_key,
    coalesce(e.old_tags ->> g.category_key NOT IN (e.new_tags ->> g.category_key, 'yes', 'construction', 'proposed', 'road'), FALSE)
        AS changes_category,
    coalesce(abs(
        osmq_internal.get_highway_level(e.new_tags ->> 'highway')
        - osmq_internal.get_highway_level(e.old_tags ->> 'highway')
    ), 0) AS level_change,
    coalesce(e.old_tags ? 'name' AND NOT e.new_tags ? 'name', FALSE) AS loses_name,
    -- A value that moved to another key, such as old_name or ref, is not lost.
    exists(
        SELECT FROM jsonb_each_text(e.new_tags) AS n
        WHERE n.key <> t.tag_key AND n.value = e.old_tags ->> t.tag_key AND NOT e.old_tags ? n.key
    ) AS keeps_old_value,
    -- osmq.maxspeed_kmh and osmq.lanes would reject the absurd values.
    coalesce(
        osmq_internal.parse_leading_number(nullif(e.new_tags ->> 'maxspeed', e.old_tags ->> 'maxspeed'))
        * CASE WHEN e.new_tags ->> 'maxspeed' LIKE '%mph' THEN 1.609 ELSE 1 END,
        0
    ) AS new_speed_kmh,
    coalesce(osmq_internal.parse_leading_number(nullif(e.new_tags ->> 'lanes', e.old_tags ->> 'lanes')), 0) AS new_lane_count,
    coalesce(e.old_tags ->> t.tag_key IN ('yes', 'construction', 'proposed', 'road'), FALSE)
    AND t.tag_key = g.category_key AND t.unknown_value_count = 0 AND e.new_tags ? t.tag_key IS TRUE AS is_refinement,
    coalesce(e.new_tags = '{}' AND e.old_tags <> '{}', FALSE) AS loses_all_tags,
    coalesce(CASE
        WHEN e.osm_type = 'way' AND e.old_geom <> e.new_geom
            THEN st_npoints(st_difference(st_points(e.new_geom), st_points(e.old_geom)))
    END, 0) AS new_vertex_count,
    CASE
        WHEN e.osm_type = 'way' AND e.old_tags ? 'highway' AND e.new_tags ? 'highway'
            THEN osmq.oneway(e.old_tags) * osmq.oneway(e.new_tags)
                * CASE WHEN osmq_internal.is_order_reversed(e.old_refs, e.new_refs) THEN -1 ELSE 1 END < 0
    END IS TRUE AS reverses_oneway,
    CASE
        WHEN e.osm_type = 'way' AND e.old_tags ? 'highway' AND e.old_tags <> e.new_tags
            THEN osmq.is_allowed(e.old_tags, 'car') AND osmq.is_allowed(e.new_tags, 'car') IS NOT TRUE
    END IS TRUE AS closes_road,
    coalesce(CASE e.osm_type
        WHEN 'way' THEN g.was_ring AND e.new_refs[1] <> e.new_refs[cardinality(e.new_refs)] AND st_dimension(e.old_geom) = 2
        WHEN 'relation' THEN st_dimension(e.old_geom) = 2 AND st_dimension(e.new_geom) < 2
    END, FALSE) AS breaks_area,
    coalesce(CASE
        WHEN e.osm_type = 'node' OR e.osm_type = 'way' AND (g.was_ring OR e.new_refs @> osmq_internal.get_end_nodes(e.old_refs))
            AND (g.was_ring OR e.old_refs @> osmq_internal.get_end_nodes(e.new_refs))
            THEN osmq_internal.compute_displacement_m(e.old_geom, e.new_geom)
    END, 0) AS displacement_m,
    coalesce(g.new_length_m - g.old_length_m, 0) AS length_change_m,
    coalesce((g.new_length_m + 1) / (g.old_length_m + 1), 1) AS length_ratio,
    coalesce(cardinality(e.new_refs) - cardinality(e.old_refs), 0) AS ref_count_change,
    m.lost_fraction,
    CASE
        WHEN m.lost_fraction > 0 THEN least(
            m.lost_fraction,
            osmq_internal.compute_lost_fraction(e.old_tags, e.old_geom, e.batch_id, osmq.object_key(e.osm_type, e.osm_id), TRUE)
        )
        ELSE 0
    END AS unreplaced_fraction,
    coalesce(length(regexp_replace(e.old_tags ->> 'name', '[\d\s]', '', 'g')), 0) AS old_name_letter_count,
    g.category_key IS NOT NULL AS has_category,
    c.continued_end_count,
    c.neighbor_count,
    c.old_value_neighbor_count,
    c.new_value_neighbor_count,
    c.old_name_neighbor_count,
    e.uid = e.old_uid AS is_same_author,
    CASE WHEN e.uid IS NOT NULL THEN (
        SELECT count(*) FROM (
            SELECT FROM osmq_data.edit_log AS l
            WHERE l.uid = e.uid AND l.edited_at BETWEEN e.edited_at - interval '90 days' AND e.edited_at - interval '1 day'
            LIMIT 50  -- noqa: AM09
        ) AS earlier
    ) END AS author_edit_count,
    -- Whether it returns what it changes to the state before an earlier edit.
    exists(
        SELECT FROM osmq_data.edit_log AS l
        WHERE
            l.osm_id = e.osm_id AND l.osm_type = e.osm_type AND l.batch_id + 0 < e.batch_id
            AND l.edited_at + interval '90 days' > e.edited_at
            AND (l.old_tags IS NULL) = (e.new_tags IS NULL)
            -- Deleting a new object is ordinary only if its creation was reported.
            AND (l.old_tags IS NOT NULL OR (
                SELECT s.error_probability >= osmq.setting('edits.min_probability') FROM osmq_data.edit_scores AS s
                WHERE s.edit_id = l.edit_id
            ))
            AND (e.new_tags IS NULL OR NOT EXISTS (
                SELECT FROM osmq_internal.list_tag_changes(e.old_tags, e.new_tags) AS d
                WHERE d.key_rank IS NOT NULL AND d.new_value IS DISTINCT FROM l.old_tags ->> d.key
            ) AND (e.old_geom = e.new_geom OR (
                osmq_internal.compute_displacement_m(l.old_geom, e.new_geom) < CASE
                    WHEN e.new_refs IS NOT DISTINCT FROM l.old_refs THEN 20
                    ELSE osmq_internal.compute_displacement_m(l.old_geom, e.old_geom) / 2
                END
            )))
        OFFSET 0  -- noqa: AM09
    ) AS is_revert
FROM osmq_data.edit_log AS e
CROSS JOIN LATERAL (  -- noqa: ST05
    SELECT
        coalesce(e.old_tags, e.new_tags) AS tags,
        osmq_internal.get_category_key(coalesce(e.old_tags, e.new_tags)) AS category_key,
        e.old_refs[1] = e.old_refs[cardinality(e.old_refs)] AS was_ring,
        osmq.length_m(e.old_geom) AS old_length_m,
        osmq.length_m(e.new_geom) AS new_length_m
    LIMIT 1  -- noqa: AM09
) AS g
CROSS JOIN LATERAL (
    SELECT coalesce(CASE
        WHEN e.new_tags IS NULL OR NOT e.new_tags ? g.category_key AND e.old_tags ? g.category_key
            THEN osmq_internal.compute_lost_fraction(e.old_tags, e.old_geom, e.batch_id, osmq.object_key(e.osm_type, e.osm_id))
        WHEN e.osm_type = 'way' AND st_dimension(e.old_geom) = 1 AND g.new_length_m < g.old_length_m - 30
            THEN greatest(0, least(
                1 - g.new_length_m / g.old_length_m,
                osmq_internal.compute_lost_fraction(e.old_tags, e.old_geom, e.batch_id, osmq.object_key(e.osm_type, e.osm_id))
                - g.new_length_m / g.old_length_m
            ))
    END, 0) AS lost_fraction
    LIMIT 1  -- noqa: AM09
) AS m
CROSS JOIN LATERAL (
    SELECT
        (array_agg(d.key ORDER BY d.key_rank = 100, d.old_value IS NULL, d.key_rank, d.key))[1] AS tag_key,
        count(*) FILTER (WHERE d.new_value IS NULL) AS lost_tag_count,
        count(*) FILTER (WHERE d.old_value IS NULL) AS added_tag_count,
        count(*) FILTER (WHERE d.old_value <> d.new_value) AS changed_tag_count,
        count(*) FILTER (WHERE u.is_unknown) AS unknown_value_count,
        min(d.key || '=' || d.new_value) FILTER (WHERE u.is_unknown) AS unknown_tag,
        coalesce(max(CASE
            WHEN d.key ~ '^(max|lanes|width|height|building:levels|population|ele$|layer)' THEN exp(abs(ln(
                (abs(osmq_internal.parse_leading_number(d.new_value)) + 1)
                / (abs(osmq_internal.parse_leading_number(d.old_value)) + 1)
            )))
        END), 1) AS max_number_ratio
    FROM osmq_internal.list_tag_changes(e.old_tags, e.new_tags) AS d
    LEFT JOIN LATERAL (
        SELECT d.new_value <> all(k.known_values || '{yes,no,-1}') AND d.old_value = any(k.known_values) AS is_unknown
        FROM osmq_internal.known_keys AS k
        WHERE k.key = d.key AND d.new_value !~ '^[0-9]'
        LIMIT 1  -- noqa: AM09
    ) AS u ON TRUE
    WHERE d.key_rank IS NOT NULL
) AS t
-- The objects of the same category key that touch a line, or lie within 30 m of a point or an area's anchor.
CROSS JOIN LATERAL (
    SELECT
        count(*) AS neighbor_count,
        count(DISTINCT p.path) FILTER (WHERE o.tags -> t.tag_key = e.old_tags -> t.tag_key AND st_dimension(e.old_geom) = 1)
            AS continued_end_count,
        count(*) FILTER (WHERE o.tags -> t.tag_key = e.old_tags -> t.tag_key) AS old_value_neighbor_count,
        count(*) FILTER (WHERE o.tags -> t.tag_key = e.new_tags -> t.tag_key) AS new_value_neighbor_count,
        count(*) FILTER (WHERE o.tags -> 'name' = e.old_tags -> 'name') AS old_name_neighbor_count
    FROM (
        SELECT CASE st_dimension(e.old_geom) WHEN 1 THEN st_boundary(e.old_geom) ELSE osmq.box_around(osmq.anchor(e.old_geom), 30) END AS geom
        WHERE e.old_geom IS NOT NULL AND t.tag_key IS NOT NULL
        LIMIT 1  -- noqa: AM09
    ) AS s, st_dump(s.geom) AS p, osmq_internal.list_objects_after_batch(p.geom, e.batch_id) AS o
    WHERE o.osm_id <> e.osm_id AND CASE WHEN o.tags ? g.category_key THEN st_intersects(o.geom, p.geom) END
) AS c;

-- A bounded sample of the region's names, so that the cost of the name model does not grow with the map.
CREATE VIEW osmq_internal.sampled_names AS
(
    SELECT tags ->> 'name' AS name FROM osmq_data.ways
    WHERE tags ? 'name'
    LIMIT 12000  -- noqa: AM09
)
UNION
(
    SELECT tags ->> 'name' AS name FROM osmq_data.points
    WHERE tags ? 'name'
    LIMIT 6000  -- noqa: AM09
);

-- Edits are scored in the order of their ids.
CREATE VIEW osmq_internal.unscored_edits AS
SELECT edit_id FROM osmq_data.edit_log
WHERE edit_id > (SELECT coalesce(max(s.edit_id), 0) FROM osmq_data.edit_scores AS s);
