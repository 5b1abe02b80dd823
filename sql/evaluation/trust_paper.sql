-- needs: trust/roads, trust/reputation, roadtype/features

-- A road belongs to the contributor of its last version.
CREATE FUNCTION osmq_internal.compute_paper_trust(as_of timestamptz)
RETURNS TABLE (way_id bigint, tags integer, trust float8, reputation float8)
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT way_id, t.tags, t.trust, r.reputation
    FROM osmq.road_trust_at(as_of) AS t
    INNER JOIN osmq_internal.list_last_road_edits(as_of) AS e USING (way_id)
    LEFT JOIN osmq.contributor_reputation_at(as_of) AS r ON r.uid = e.version_uid;
END;

-- The roads of the paper's Table 10, and the two samples of its section 4.4.
CREATE VIEW osmq_internal.trust_samples AS
WITH owners AS MATERIALIZED (
    SELECT e.way_id, r.reputation
    FROM osmq_internal.list_last_road_edits((SELECT osmq_internal.get_trust_date())) AS e
    INNER JOIN osmq_data.contributor_reputation AS r ON r.uid = e.version_uid
)

SELECT
    f.*,
    w.highway,
    CASE
        WHEN o.reputation = 1 AND t.trust >= 0.8 THEN 'trusted'
        WHEN o.reputation < 0.67 AND t.trust <= 0.3 THEN 'untrusted'
    END AS sample
FROM osmq_internal.paper_road_features AS f
INNER JOIN osmq_data.ways AS w USING (way_id)
LEFT JOIN osmq_data.road_trust AS t USING (way_id)
LEFT JOIN owners AS o USING (way_id);

CREATE FUNCTION osmq_internal.is_near_map(lon float8, lat float8) RETURNS boolean
LANGUAGE sql STABLE
RETURN EXISTS (SELECT FROM osmq_data.map WHERE st_dwithin(coverage, st_point(lon, lat, 4326), 0.2));
