WITH roads AS (
    SELECT
        to_char(count(*), 'FM999,999,990') AS scored,
        round(100 * avg(trusted::integer)) AS trusted_percent,
        round(100 * avg(stability)) AS stable_percent,
        to_char(sum(correction_risk), 'FM999,999,990') AS expected
    FROM osmq.road_trust
)

SELECT l.line
FROM roads, LATERAL (
    VALUES
    (1, concat(
        scored, ' roads', ' as of ' || to_char(nullif(osmq_internal.get_trust_date(), 'infinity'), 'YYYY-MM-DD'),
        '; ' || coalesce(trusted_percent || '% trusted by the paper''s score', stable_percent || '% long unchanged'),
        '; about ' || expected || ' will have a tag corrected within two years (osmq trust roads)'
    )),
    (2, CASE WHEN NOT osmq_internal.has_contributors() THEN
        CASE WHEN osmq_internal.has_history() THEN 'trust and reputation need' ELSE 'trust and risks need' END
        || ' history with user ids: a .osh.pbf from osm-internal.download.geofabrik.de or planet.openstreetmap.org'
    END),
    (3, (
        SELECT 'the map is newer than that: diffs without user ids do not extend the history'
        FROM osmq_data.map AS m
        WHERE m.data_date > osmq_internal.get_trust_date()
    ))
) AS l (position, line)
WHERE l.line IS NOT NULL
ORDER BY l.position;
