-- needs: changes

CREATE FUNCTION osmq_internal.list_common_names(tags jsonb) RETURNS text[]
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN ARRAY[tags ->> 'name', tags ->> 'name:en', tags ->> 'alt_name'];

-- Every name that a report could mention, with the radius around its point within which the name applies.
CREATE VIEW osmq_internal.report_names AS
SELECT
    name, FALSE AS is_road, radius_m::float8 AS radius_m, NULL::bigint AS way_id,
    st_point(longitude, latitude, 4326) AS geom
FROM osmq_data.gazetteer
UNION ALL
SELECT
    n.name, FALSE AS is_road,
    CASE
        WHEN p.place IN ('continent', 'country', 'sea', 'ocean') OR p.admin_level <= 2 THEN 1000000
        WHEN p.place IN ('state', 'region', 'province') OR p.admin_level <= 5 THEN 200000
        WHEN p.place IN ('county', 'district', 'island') OR p.admin_level <= 7 THEN 50000
        WHEN p.place IN ('city', 'municipality') OR p.admin_level = 8 THEN 20000
        WHEN p.place IN ('town', 'village', 'administrative') THEN 10000
        ELSE 3000
    END AS radius_m,
    NULL AS way_id, p.geom
FROM osmq.places AS p, unnest(osmq_internal.list_common_names(p.tags)) AS n (name)
WHERE n.name IS NOT NULL
UNION ALL
SELECT n.name, TRUE AS is_road, 2000 AS radius_m, r.way_id, r.geom
FROM osmq.roads AS r, unnest(osmq_internal.list_common_names(r.tags)) AS n (name)
WHERE n.name IS NOT NULL;

CREATE VIEW osmq_internal.distinct_report_names AS
SELECT name, bool_or(is_road) AS is_road FROM osmq_internal.report_names
GROUP BY name;

-- The functions below are restricted to the reports with the `ids`, or cover all if that is NULL.

-- Returns the places and roads whose names are mentioned, with one way per road and grid cell.
CREATE FUNCTION osmq_internal.list_mentioned_places(ids bigint[])
RETURNS TABLE (name text, is_road boolean, radius_m float8, geom geometry)
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    WITH mentioned AS MATERIALIZED (
        SELECT DISTINCT name FROM osmq_data.report_mentions
        WHERE ids IS NULL OR report_id = any(ids)
    )

    SELECT DISTINCT ON (name, is_road, osmq.cell_of(geom))
        name, is_road, radius_m, osmq.anchor(geom) AS geom
    FROM osmq_internal.report_names
    WHERE name IN (SELECT m.name FROM mentioned AS m)
    ORDER BY name ASC, is_road ASC, osmq.cell_of(geom) ASC, radius_m DESC, geom ASC;
END;

-- Returns each mention with the points of all places of that name, except countries and states, which are too large.
CREATE FUNCTION osmq_internal.locate_mentions(ids bigint[])
RETURNS TABLE (
    report_id bigint, name text, seq integer, in_location boolean, is_road boolean, radius_m float8, points geography,
    is_unambiguous boolean
)
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    WITH places_by_name AS MATERIALIZED (
        SELECT
            name, is_road, max(radius_m) AS radius_m, st_collect(geom)::geography AS points,
            st_length(st_boundingdiagonal(st_collect(geom))::geography) < 25000 AS is_unambiguous
        FROM osmq_internal.list_mentioned_places(ids)
        WHERE radius_m < 200000
        GROUP BY name, is_road
    )

    SELECT m.report_id, m.name, m.seq, m.in_location, b.is_road, b.radius_m, b.points, b.is_unambiguous
    FROM osmq_data.report_mentions AS m
    INNER JOIN places_by_name AS b USING (name)
    WHERE ids IS NULL OR m.report_id = any(ids);
END;

-- Returns, for each report with a point and a mention, whether some place that it names lies at its point.
CREATE FUNCTION osmq_internal.check_report_places(ids bigint[]) RETURNS TABLE (report_id bigint, place_agrees boolean)
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT m.report_id, bool_or(st_dwithin(m.points, r.geom::geography, m.radius_m, FALSE)) AS place_agrees
    FROM osmq_internal.locate_mentions(ids) AS m
    INNER JOIN osmq_data.reports AS r USING (report_id)
    WHERE r.geom IS NOT NULL
    GROUP BY m.report_id;
END;

-- Returns a point for each report without one: the place of its most precise name nearest to the other reports.
CREATE FUNCTION osmq_internal.geocode_reports(ids bigint[]) RETURNS TABLE (report_id bigint, name text, geom geometry)
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    WITH mentions AS MATERIALIZED (
        SELECT m.*, r.deployment
        FROM osmq_internal.locate_mentions(ids) AS m
        INNER JOIN osmq_data.reports AS r USING (report_id)
        WHERE r.geom IS NULL
    ),

    anchors AS (
        SELECT deployment, geom FROM osmq_data.reports
        WHERE geom IS NOT NULL AND (ids IS NULL OR report_id = any(ids))
        UNION ALL
        SELECT d.deployment, f.geom
        FROM (SELECT DISTINCT deployment FROM mentions) AS d
        CROSS JOIN LATERAL osmq_internal.list_newest_reports(d.deployment, 1000) AS n
        INNER JOIN osmq_data.report_features AS f ON n.report_id = f.report_id
        WHERE ids IS NOT NULL AND f.geom IS NOT NULL
        UNION ALL
        SELECT deployment, st_geometryn(points::geometry, 1) AS geom FROM mentions
        WHERE is_unambiguous
    ),

    centers AS MATERIALIZED (
        SELECT
            deployment,
            st_point(
                percentile_disc(0.5) WITHIN GROUP (ORDER BY st_x(geom)),
                percentile_disc(0.5) WITHIN GROUP (ORDER BY st_y(geom)), 4326
            )::geography AS center
        FROM anchors
        GROUP BY deployment
    ),

    resolved_names AS MATERIALIZED (
        SELECT DISTINCT ON (m.deployment, m.name, m.is_road) m.deployment, m.name, m.is_road, p.geom
        FROM (SELECT DISTINCT deployment, name, is_road, is_unambiguous FROM mentions) AS m
        INNER JOIN osmq_internal.list_mentioned_places(ids) AS p USING (name, is_road)
        LEFT JOIN centers AS c USING (deployment)
        -- An ambiguous town name is resolved within the crisis area. An ambiguous road name cannot be resolved.
        WHERE m.is_unambiguous OR (NOT m.is_road AND st_dwithin(p.geom::geography, c.center, 300000))
        ORDER BY m.deployment ASC, m.name ASC, m.is_road ASC, st_distance(p.geom::geography, c.center) ASC, p.geom ASC
    ),

    -- "Main Street, Gatton" is not the Main Street of the loaded map, if that is far from Gatton.
    distant_roads AS MATERIALIZED (
        SELECT road.report_id, road.name
        FROM mentions AS road
        INNER JOIN mentions AS town USING (report_id)
        WHERE road.is_road AND NOT town.is_road
        GROUP BY road.report_id, road.name
        HAVING NOT bool_or(st_dwithin(road.points, town.points, town.radius_m, FALSE))
    )

    SELECT DISTINCT ON (m.report_id) m.report_id, m.name, c.geom
    FROM mentions AS m
    INNER JOIN resolved_names AS c USING (deployment, name, is_road)
    WHERE NOT EXISTS (
        SELECT 1 FROM distant_roads AS e
        WHERE e.report_id = m.report_id AND e.name = m.name AND m.is_road
    )
    ORDER BY m.report_id ASC, m.is_road DESC, m.in_location DESC, m.radius_m > 20000 ASC, m.seq ASC, m.name ASC;
END;
