-- A finding's edits are a jsonb array with one object per tag change.

CREATE FUNCTION osmq_internal.build_edit(osm_type text, osm_id bigint, key text, old_value text, new_value text)
RETURNS jsonb
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN jsonb_build_object(
    'osm_type', osm_type, 'osm_id', osm_id, 'key', key, 'old_value', old_value, 'new_value', new_value
);

CREATE FUNCTION osmq_internal.unnest_edits(edits jsonb)
RETURNS TABLE (osm_type text, osm_id bigint, key text, old_value text, new_value text)
LANGUAGE sql IMMUTABLE PARALLEL SAFE ROWS 2
BEGIN ATOMIC
    SELECT * FROM jsonb_to_recordset(edits)
        AS e (osm_type text, osm_id bigint, key text, old_value text, new_value text);
END;

-- Returns the members that are OSM objects.
CREATE FUNCTION osmq_internal.unnest_members(members text[]) RETURNS TABLE (osm_type text, osm_id bigint)
LANGUAGE sql IMMUTABLE PARALLEL SAFE ROWS 2
BEGIN ATOMIC
    SELECT split_part(m.member, '/', 1) AS osm_type, split_part(m.member, '/', 2)::bigint AS osm_id
    FROM unnest(members) AS m (member)
    WHERE m.member ~ '^(node|way|relation)/-?[0-9]+$';
END;

-- Returns the edits that change tag_key from old_value to new_value on every member.
CREATE FUNCTION osmq_internal.build_member_edits(members text[], tag_key text, old_value text, new_value text)
RETURNS jsonb
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN (
    SELECT coalesce(jsonb_agg(osmq_internal.build_edit(m.osm_type, m.osm_id, tag_key, old_value, new_value)), '[]')
    FROM osmq_internal.unnest_members(members) AS m
    WHERE tag_key IS NOT NULL AND new_value IS NOT NULL
);

-- Returns the edits that apply corrected_value instead of the proposal. Without a tag_key, current_value and
-- corrected_value are whole tags (key=value), and the current key is removed if the corrected one differs.
CREATE FUNCTION osmq_internal.correct_edits(
    edits jsonb, members text[], tag_key text, current_value text, corrected_value text
) RETURNS jsonb
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN (
    WITH proposed AS (SELECT * FROM osmq_internal.unnest_edits(edits)),

    targets AS (
        SELECT DISTINCT osm_type, osm_id FROM proposed
        UNION ALL
        SELECT osm_type, osm_id FROM osmq_internal.unnest_members(members)
        WHERE edits = '[]'
    ),

    tags AS (
        SELECT
            coalesce(tag_key, substring(current_value, '^([^=]+)=')) AS old_key,
            CASE WHEN tag_key IS NULL THEN substring(current_value, '=(.*)') ELSE current_value END AS old_value,
            coalesce(tag_key, substring(corrected_value, '^([^=]+)=')) AS new_key,
            CASE WHEN tag_key IS NULL THEN substring(corrected_value, '=(.*)') ELSE corrected_value END AS new_value
    )

    SELECT
        coalesce(jsonb_agg(osmq_internal.build_edit(
            t.osm_type, t.osm_id, c.key, CASE WHEN p.key IS NULL THEN c.old_value ELSE p.old_value END, c.new_value
        )), '[]')
    FROM targets AS t
    CROSS JOIN (
        SELECT new_key AS key, CASE WHEN new_key = old_key THEN old_value END AS old_value, new_value FROM tags
        UNION ALL
        SELECT old_key AS key, old_value, NULL AS new_value FROM tags
        WHERE old_key <> new_key
    ) AS c
    LEFT JOIN proposed AS p USING (osm_type, osm_id, key)
    WHERE c.key IS NOT NULL
);
