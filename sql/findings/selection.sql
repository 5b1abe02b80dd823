-- needs: findings, search

-- The filter for the command line, the API, the tiles and the exports. NULL selects all.
CREATE FUNCTION osmq_internal.selected_findings(
    kinds text[], statuses text[], stage_name text, since timestamptz, until timestamptz, min_confidence real,
    area geometry, search_text text DEFAULT NULL
) RETURNS SETOF osmq.findings
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT * FROM osmq.findings
    WHERE
        (kinds IS NULL OR kind = any(kinds))
        AND (statuses IS NULL OR status = any(statuses))
        AND (stage_name IS NULL OR stage = stage_name)
        AND (since IS NULL OR first_seen >= since)
        AND (until IS NULL OR first_seen < until)
        AND (min_confidence IS NULL OR confidence >= min_confidence)
        AND (area IS NULL OR st_intersects(geom, area))
        AND (search_text IS NULL OR finding_id IN (SELECT osmq_internal.search_findings(search_text)))
        -- An optimization: a list of reviewed or fixed findings need not read the reviews of all the others.
        AND (
            statuses IS NULL OR statuses && '{open,withdrawn}' OR closed_at IS NOT NULL
            OR finding_id IN (
                SELECT near.finding_id FROM osmq_internal.findings_near_reviews AS near
                WHERE near.verdict = any(statuses)
            )
        );
END;
