-- The old and new names of the edited roads and places, each with the reports that mention it.
WITH edited AS (
    SELECT DISTINCT n.name
    FROM osmq_internal.list_edits_since(%(since_edit_count)s) AS e, unnest(osmq_internal.list_common_names(e.tags)) AS n (name)
    WHERE
        n.name IS NOT NULL
        AND ((e.osm_type = 'way' AND e.tags ? 'highway') OR e.tags ? 'place' OR e.tags ->> 'boundary' = 'administrative')
)

SELECT
    e.name,
    s.name IS NULL AS is_new,
    array_remove(array_agg(m.report_id), NULL) AS report_ids
FROM edited AS e
LEFT JOIN osmq_data.report_sought_names AS s USING (name)
LEFT JOIN osmq_data.report_mentions AS m USING (name)
GROUP BY e.name, s.name;
