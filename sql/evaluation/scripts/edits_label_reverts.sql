-- An edit is reverted if, within 90 days, another contributor restores what it mainly changed: the object's existence,
-- its most important changed tag, or a position that moved by 20 m or more.
SELECT
    e.edit_id, e.osm_type, e.batch_id, e.uid,
    exists(
        SELECT FROM osmq_data.edit_log AS l
        WHERE
            l.osm_id = e.osm_id AND l.osm_type = e.osm_type AND l.batch_id + 0 > e.batch_id
            AND l.edited_at - interval '90 days' < e.edited_at AND l.uid <> e.uid
            AND CASE
                WHEN e.old_tags IS NULL THEN FALSE
                WHEN e.new_tags IS NULL THEN l.new_tags IS NOT NULL
                ELSE l.new_tags IS NOT NULL AND (
                    (
                        SELECT l.new_tags ->> d.key IS NOT DISTINCT FROM d.old_value
                            AND l.old_tags ->> d.key IS NOT DISTINCT FROM d.new_value
                        FROM osmq_internal.list_tag_changes(e.old_tags, e.new_tags) AS d
                        WHERE d.key_rank IS NOT NULL
                        ORDER BY d.key_rank = 100, d.old_value IS NULL, d.key_rank, d.key LIMIT 1
                    )
                    OR osmq_internal.compute_displacement_m(e.old_geom, e.new_geom)
                    > 20 + 4 * osmq_internal.compute_displacement_m(e.old_geom, l.new_geom)
                )
            END
        OFFSET 0  -- noqa: AM09
    ) AS is_reverted,
    e.old_tags IS NULL AS is_creation
FROM osmq_data.edit_log AS e
WHERE e.edited_at < (SELECT h.complete_until - interval '90 days' FROM osmq_data.history AS h)
ORDER BY e.edit_id;
