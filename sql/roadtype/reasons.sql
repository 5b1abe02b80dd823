-- needs: features

CREATE FUNCTION osmq_internal.get_class_rank(class_name text) RETURNS real
LANGUAGE sql STABLE PARALLEL SAFE
RETURN (SELECT c.rank FROM osmq_data.road_classes AS c WHERE c.highway = class_name);

-- Returns the facts about the roads around the site `way_ids` that support the class `suggested`.
CREATE FUNCTION osmq_internal.list_network_facts(way_ids bigint[], tagged text, suggested text)
RETURNS TABLE (fact text, weight integer)
LANGUAGE sql STABLE PARALLEL SAFE ROWS 3
BEGIN ATOMIC
    WITH continuations AS (
        SELECT
            count(*) AS end_count,
            CASE WHEN count(r.name) = count(*) THEN string_agg(DISTINCT r.name, ' and ' ORDER BY r.name) END AS names
        FROM osmq_data.road_network AS n
        INNER JOIN osmq.roads AS r ON r.way_id = any(n.continues_way_ids)
        WHERE n.way_id = any(way_ids) AND r.way_id <> all(way_ids) AND r.highway = suggested
    ),

    street AS (
        SELECT
            max(coalesce(r.name, 'the road ' || (r.tags ->> 'ref'))) AS name,
            count(*) AS way_count,
            count(*) FILTER (WHERE r.highway = suggested) AS match_count
        FROM osmq_data.road_streets AS s
        INNER JOIN osmq.roads AS r USING (way_id)
        WHERE
            s.street_id = (SELECT own.street_id FROM osmq_data.road_streets AS own WHERE own.way_id = way_ids[1])
            AND s.way_id <> all(way_ids)
    ),

    touching AS (
        SELECT
            count(DISTINCT other.way_id) AS way_count,
            count(DISTINCT other.way_id) FILTER (WHERE other.highway = replace(suggested, '_link', '')) AS match_count,
            string_agg(DISTINCT other.highway, '/' ORDER BY other.highway) AS classes,
            bool_or(osmq.is_roundabout(own.tags)) AS is_roundabout
        FROM osmq_data.ways AS own
        INNER JOIN osmq_data.ways AS other ON own.line && other.line AND own.node_ids && other.node_ids
        WHERE own.way_id = any(way_ids) AND other.way_id <> all(way_ids) AND osmq.is_road(other.highway)
            AND (other.highway <> 'road' OR tagged <> 'road')
    )

    SELECT f.fact, f.weight
    FROM continuations AS c, street AS s, touching AS t, LATERAL (
        VALUES
        (t.is_roundabout AND t.match_count > 0, 2, format('is on a roundabout where it meets a %s road', suggested)),
        (
            c.end_count > 0, least(c.end_count, 2),
            format(
                'continues %s at %s', coalesce(c.names || ' (' || suggested || ')', 'a road tagged ' || suggested),
                CASE c.end_count WHEN 1 THEN 'one end' WHEN 2 THEN 'both ends' ELSE c.end_count || ' ends' END
            )
        ),
        (
            2 * s.match_count > s.way_count, least(s.match_count, 2),
            format('belongs to %s, ', s.name) || CASE
                WHEN s.way_count = 1 THEN format('whose only other way is %s', suggested)
                WHEN s.match_count = s.way_count THEN format('whose %s other ways are %s', s.way_count, suggested)
                ELSE format('where %s of the %s other ways are %s', s.match_count, s.way_count, suggested)
            END
        ),
        (
            (suggested LIKE '%link' OR tagged = 'road' OR (t.match_count = t.way_count AND t.way_count > 1))
            AND t.way_count > c.end_count,
            CASE WHEN suggested LIKE '%link' THEN 2 ELSE 1 END, format('meets %sroads tagged %s', CASE WHEN tagged <> 'road' THEN 'only ' END, t.classes)
        )
    ) AS f (holds, weight, fact)
    WHERE f.holds;
END;

-- Returns the facts about the site `way_ids` itself that support the class `suggested`. A tag counts only if every way
-- has the same value.
CREATE FUNCTION osmq_internal.list_site_facts(way_ids bigint[], tagged text, suggested text)
RETURNS TABLE (fact text, weight integer)
LANGUAGE sql STABLE PARALLEL SAFE ROWS 3
BEGIN ATOMIC
    WITH site AS (
        SELECT
            (array_agg(w.tags))[1] AS first_tags,
            array_agg(w.tags) AS all_tags,
            sum(d.length_m) AS length_m,
            sum(s.dead_ends) > 0 AND min(n.cut_off_m) > 0 AS is_dead_end,
            max(n.cut_off_m) AS cut_off_m,
            max(d.buildings) AS buildings,
            max(d.own_buildings + d.own_addresses) AS addresses,
            min(d.lanes) AS lanes,
            min(d.maxspeed_kmh) AS maxspeed_kmh,
            bool_and(d.bus_routes > 0) AS has_bus_route,
            bool_and(d.land_use = 7) AS is_in_car_park,
            bool_and(d.restriction > 0) AS is_restricted,
            bool_and(d.surface = 1) AS is_unpaved,
            bool_and(d.surface > 1) AS is_paved,
            bool_and(d.name_length = 0) AS is_unnamed,
            coalesce(osmq_internal.get_class_rank(suggested) > osmq_internal.get_class_rank(tagged), TRUE) AS is_promotion,
            osmq_internal.get_class_rank(suggested) >= osmq_internal.get_class_rank('tertiary') AS is_main,
            suggested IN ('service', 'track') AS is_access_road
        FROM osmq_data.road_descriptions AS d
        INNER JOIN osmq_data.road_streets AS s USING (way_id)
        INNER JOIN osmq_data.road_network AS n USING (way_id)
        INNER JOIN osmq_data.ways AS w USING (way_id)
        WHERE d.way_id = any(way_ids)
    )

    SELECT coalesce(f.fact, format('has %s=%s', f.key, s.first_tags ->> f.key)) AS fact, f.weight
    FROM site AS s, LATERAL (
        VALUES
        (suggested = 'service', 2, 'service', NULL),
        (suggested = 'track', 2, 'tracktype', NULL),
        (s.is_promotion AND s.is_main, 1, 'ref', NULL),
        (s.is_promotion AND s.is_main AND s.lanes > 2, 1, 'lanes', NULL),
        (s.is_promotion AND s.is_main AND s.maxspeed_kmh >= 60, 1, 'maxspeed', NULL),
        (s.is_promotion AND s.has_bus_route, 1, NULL, 'carries a bus or tram route'),
        (suggested = 'service' AND s.is_in_car_park, 2, NULL, 'lies in a car park or filling station'),
        (s.is_access_road AND s.is_restricted, 1, 'access', NULL),
        ((suggested = 'track' AND s.is_unpaved) OR (tagged = 'track' AND s.is_paved), 1, 'surface', NULL),
        (s.is_access_road AND s.is_unnamed AND tagged NOT IN ('service', 'track'), 1, NULL, 'has no name'),
        (NOT s.is_access_road AND tagged IN ('service', 'track', 'road'), 1, 'name', NULL),
        (
            s.is_dead_end AND CASE suggested
                WHEN 'service' THEN s.length_m < 150 WHEN 'residential' THEN NOT s.is_promotion
            END,
            1, NULL, format('is a dead end of %s m', ceil(s.length_m))
        ),
        (
            tagged = 'service' AND NOT s.is_access_road AND s.cut_off_m = 0 AND s.length_m >= 300, 1, NULL,
            format('is a through road of %s m', round(s.length_m))
        ),
        (
            suggested = 'residential' AND s.addresses >= 3, 1, NULL,
            format('is named in %s or more addresses beside it', s.addresses)
        ),
        (
            suggested = 'residential' AND s.buildings >= 5, 1, NULL,
            format('passes %s or more buildings within 30 m', s.buildings)
        ),
        (suggested IN ('track', 'unclassified') AND s.buildings = 0, 1, NULL, 'passes no mapped building')
    ) AS f (holds, weight, key, fact)
    WHERE f.holds AND (f.key IS NULL OR (s.first_tags ? f.key AND jsonb_build_object(f.key, s.first_tags -> f.key) <@ all(s.all_tags)));
END;

-- Returns the facts that support `suggested`, strongest first, and their total weight. A fact of weight 2 is sufficient
-- evidence on its own.
CREATE FUNCTION osmq_internal.collect_road_facts(way_ids bigint[], tagged text, suggested text)
RETURNS TABLE (facts text[], weight bigint)
LANGUAGE sql STABLE PARALLEL SAFE ROWS 1
BEGIN ATOMIC
    SELECT coalesce(array_agg(f.fact ORDER BY f.weight DESC, f.source ASC, f.fact_index ASC), '{}'), coalesce(sum(f.weight), 0)
    FROM (
        -- WITH ORDINALITY would prevent inlining, and each call would be planned again.
        SELECT *, row_number() OVER () AS fact_index, 1 AS source
        FROM osmq_internal.list_network_facts(way_ids, tagged, suggested)
        UNION ALL
        SELECT *, row_number() OVER () AS fact_index, 2 AS source
        FROM osmq_internal.list_site_facts(way_ids, tagged, suggested)
    ) AS f;
END;

-- `tagged` lists the site's classes. The sentence has the first three `facts`.
CREATE FUNCTION osmq_internal.format_road_reason(tagged text, facts text[], way_count bigint) RETURNS text
LANGUAGE sql STABLE PARALLEL SAFE
RETURN format(
    'Tagged %s%s%s %s.',
    tagged,
    CASE WHEN way_count > 1 THEN format(' along %s ways', way_count) END,
    CASE WHEN tagged = 'road' THEN ', which leaves the class open. It' ELSE ', but it' END,
    CASE least(cardinality(facts), 3)
        WHEN 0 THEN 'meets no road that has a class'
        WHEN 1 THEN facts[1]
        WHEN 2 THEN format('%s%s and %s', facts[1], CASE WHEN facts[1] LIKE '%,%' THEN ',' END, facts[2])
        ELSE format('%s, %s, and %s', facts[1], facts[2], facts[3])
    END
);
