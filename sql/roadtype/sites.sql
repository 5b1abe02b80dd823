-- needs: reasons

-- One row per site with a proposed class.
CREATE VIEW osmq_internal.road_sites AS
SELECT
    s.*,
    w.*,
    f.facts,
    -- At the edge of the extract a through road looks like a dead end.
    f.weight >= 2 AND 2 * w.edge_way_count < s.way_count AS is_supported
FROM (
    SELECT
        site_id,
        suggested,
        is_selected,
        max(confidence) AS confidence,
        max(suspicion) AS suspicion,
        avg(suggested_probability) AS probability,
        count(*) AS way_count,
        bool_and(highway = 'road') AS is_unknown_class
    FROM osmq_data.road_scores
    WHERE site_id IS NOT NULL
    GROUP BY site_id, suggested, is_selected
) AS s
CROSS JOIN LATERAL (
    -- The longest way is the main object.
    SELECT
        array_agg(way_id ORDER BY r.length_m DESC, way_id ASC) AS way_ids,
        (array_agg(highway ORDER BY r.length_m DESC, way_id ASC))[1] AS tagged,
        (array_agg(r.name ORDER BY r.length_m DESC, way_id ASC))[1] AS name,
        st_collectionextract(st_collect(r.geom ORDER BY r.length_m DESC, way_id ASC), 2) AS shape,
        string_agg(DISTINCT highway, ' and ' ORDER BY highway) AS tagged_classes,
        array_agg('way/' || way_id ORDER BY way_id) AS members,
        jsonb_agg(osmq_internal.build_edit('way', way_id, 'highway', highway, s.suggested) ORDER BY way_id) AS edits,
        sum(r.length_m) AS length_m,
        bool_or(osmq.is_roundabout(r.tags)) AS is_roundabout,
        bool_or(street.dead_ends > 0) AS is_dead_end,
        count(*) FILTER (
            WHERE r.clipped OR osmq.is_near_edge(st_startpoint(r.geom))
            OR osmq.is_near_edge(st_endpoint(st_geometryn(r.geom, 1)))
        ) AS edge_way_count
    FROM osmq_data.road_scores AS member
    INNER JOIN osmq.roads AS r USING (way_id, highway)
    INNER JOIN osmq_data.road_streets AS street USING (way_id)
    WHERE member.site_id = s.site_id AND member.suggested = s.suggested
    HAVING count(*) > 0
) AS w
CROSS JOIN LATERAL osmq_internal.collect_road_facts(w.way_ids, w.tagged, s.suggested) AS f;
