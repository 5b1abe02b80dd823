-- The ways whose length is a district's MODE_km, with the tags that a graph keeps.
SELECT
    w.way_id, w.node_ids, osmq.oneway(w.tags, %(mode)s) AS oneway,
    (
        SELECT jsonb_object_agg(t.key, t.value) FROM jsonb_each(w.tags) AS t
        WHERE t.key ~ '^(highway|name|ref|maxspeed|lanes|width|access|service|junction|bridge|tunnel|surface|lit|cycleway.*)$'
    ) AS tags
FROM osmq_data.ways AS w
WHERE w.highway IS NOT NULL AND osmq_internal.get_mode_level(w.tags, %(mode)s, w.line IS NOT NULL) = 2
    AND (%(area)s::geometry IS NULL OR st_intersects(w.line, %(area)s::geometry))
ORDER BY w.way_id;
