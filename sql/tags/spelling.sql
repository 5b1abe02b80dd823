-- needs: objects

CREATE TYPE osmq_internal.tag_usage AS (key text, value text, usage_count integer, object_keys bigint[]);  -- noqa: LT01

-- The tags that are spelled correctly, and can be proposed as corrections.
CREATE VIEW osmq_internal.tag_dictionary AS
SELECT key, value FROM osmq_internal.known_tags
WHERE jsonb_build_object(key, value) NOT IN (SELECT old_tags FROM osmq_internal.deprecated_tags);

-- Returns each tag of the objects in `keys`, with the objects that have it. Names and other free text are excluded.
CREATE FUNCTION osmq_internal.count_tag_usage(keys bigint[]) RETURNS SETOF osmq_internal.tag_usage
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT key, value, cardinality(object_keys) AS usage_count, object_keys
    FROM (
        SELECT t.key, t.value, array_agg(k.object_key) AS object_keys
        FROM
            unnest(keys) AS k (object_key),
            LATERAL (SELECT tags FROM osmq_internal.get_tag_source(k.object_key) OFFSET 0) AS s,  -- noqa: AM09, PRS
            jsonb_each_text(s.tags) AS t
        WHERE
            octet_length(t.key) <= 40 AND t.key NOT LIKE 'addr:%' AND t.key NOT LIKE '%name%' AND octet_length(t.value) <= 40
        GROUP BY t.key, t.value
    ) AS counted
    WHERE
        NOT osmq_internal.is_metadata_key(key) AND value !~ '[0-9]'
        AND key !~* '(^|[:_])(note|fixme|comment|description|inscription|operator|brand|network|ref|species|genus|colour)($|:)';
END;
