SELECT finding_id, kind, name, osm_type, osm_id, reason, url, confidence, priority, first_seen, st_x(geom) AS lon, st_y(geom) AS lat
FROM
    osmq_internal.selected_findings(
        %(kinds)s, %(statuses)s, %(stage)s, %(since)s, %(until)s, %(min_confidence)s, %(area)s, %(search)s
    )
WHERE priority >= %(min_priority)s
ORDER BY first_seen DESC, priority DESC, finding_id ASC
LIMIT %(row_count)s;
