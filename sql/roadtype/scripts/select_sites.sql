-- Discards the weak proposals among the sites of way_ids (NULL: all roads).
CREATE TEMPORARY TABLE new_sites AS
SELECT
    site_id,
    max(greatest(confidence, suspicion)) >= (SELECT osmq.setting('roadtype.min_confidence')) AS passes_threshold
FROM osmq_data.road_scores
WHERE site_id IS NOT NULL AND highway <> 'road' AND (%(way_ids)s::bigint[] IS NULL OR way_id = any(%(way_ids)s::bigint[]))
GROUP BY site_id;

UPDATE osmq_data.road_scores SET site_id = NULL
WHERE site_id = any(array(
    SELECT n.site_id FROM pg_temp.new_sites AS n
    WHERE NOT CASE
        WHEN n.passes_threshold THEN (SELECT bool_and(s.is_supported) FROM osmq_internal.road_sites AS s WHERE s.site_id = n.site_id)
        ELSE FALSE
    END
));

DROP TABLE pg_temp.new_sites;

-- Selects the best sites up to the limit, and all that are tagged highway=road.
WITH sites AS (
    SELECT
        site_id,
        bool_and(highway = 'road') AS is_unknown_class,
        sum(count(*)) OVER (ORDER BY max(confidence * suspicion) DESC NULLS LAST, site_id ASC) - count(*) AS preceding_ways
    FROM osmq_data.road_scores
    WHERE site_id IS NOT NULL
    GROUP BY site_id
),

selections AS (
    SELECT
        site_id,
        is_unknown_class
        OR preceding_ways < (SELECT count(scored.way_id) * osmq.setting('roadtype.max_share') FROM osmq_data.road_scores AS scored) AS is_selected
    FROM sites
)

UPDATE osmq_data.road_scores AS s SET is_selected = selections.is_selected
FROM selections
WHERE s.site_id = selections.site_id AND s.is_selected <> selections.is_selected;
