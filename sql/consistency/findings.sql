-- needs: reasons

CALL osmq_internal.declare_kind(
    'wrong_value', 'consistency', 'A value breaks along a street, is spelt in two ways, or is not valid for its key.',
    'Compare it with signs or street-level imagery, and apply the proposed value if it is right.'
);
CALL osmq_internal.declare_kind(
    'missing_value', 'consistency', 'One way lacks a tag that the rest of its street has, or a bridge lacks a layer.',
    'Check that the value also holds here, and add it.'
);
CALL osmq_internal.declare_kind(
    'wrong_category', 'consistency',
    'The name, brand or other tags contradict the category, or the name only describes it.',
    'Check what is there, and change the category or remove the name.'
);
CALL osmq_internal.declare_kind(
    'address_mismatch', 'consistency', 'An address differs from the streets or addresses nearby, so geocoders miss it.',
    'Check which spelling is on the signs, and correct the address or the street.'
);
CALL osmq_internal.declare_kind(
    'deprecated_tag', 'consistency', 'A tag has a recognised replacement, and programs may no longer read it.',
    'Check each object before replacing the tag. Unchecked mass changes fall under the Automated Edits code.'
);
CALL osmq_internal.declare_kind(
    'duplicate_object', 'consistency', 'One feature is mapped twice, so searches and counts find it twice.',
    'Check that both are the same feature, merge their tags into the better one, and delete the other.'
);
CALL osmq_internal.declare_setting(
    'consistency.min_confidence', 0.05, 0.02, 1, 'A proposed change is a finding if its confidence is at least this.'
);

-- The scores that are findings, each with the group of objects that share its cause.
CREATE VIEW osmq_internal.consistency_faults AS
WITH likely AS MATERIALIZED (
    SELECT s.* FROM osmq_data.consistency_scores AS s
    WHERE s.confidence >= (SELECT osmq.setting('consistency.min_confidence'))
),

-- Of two spellings that each propose the other, only the more probable proposal stands.
reversed AS (
    SELECT new_value AS old_value, old_value AS new_value, max(confidence) AS reverse_confidence FROM likely
    WHERE key IN ('name', 'addr:street') AND source <> 'street'
    GROUP BY old_value, new_value
),

questioned AS (
    SELECT osmq.object_key(e.osm_type, e.osm_id) AS object_key, e.key
    FROM osmq_data.findings AS f, osmq_internal.unnest_edits(f.edits) AS e
    WHERE f.stage IN ('roadtype', 'tags') AND f.state = 'open'
)

SELECT
    s.*,
    CASE
        WHEN s.source = 'duplicate' THEN 'duplicate_object'
        WHEN s.source = 'deprecated' THEN 'deprecated_tag'
        WHEN s.source ~ '^category_|_name$' THEN 'wrong_category'
        WHEN s.key LIKE 'addr:%' THEN 'address_mismatch'
        WHEN s.old_value IS NULL THEN 'missing_value'
        ELSE 'wrong_value'
    END AS kind,
    CASE
        -- A deprecated key is one cause, whatever its values.
        WHEN s.source = 'deprecated' AND s.new_value = s.old_value THEN ''
        WHEN s.source IN ('deprecated', 'variant', 'invalid', 'descriptive_name', 'generic_name', 'category_brand')
            OR s.source IN ('address_street', 'street_spelling', 'street_address')
            THEN concat(s.old_value, '>', s.new_value, s.facts -> 'changes')
        WHEN s.key LIKE 'addr:%' THEN concat(s.old_value, '>', s.new_value, osmq_internal.get_coarse_cell_id(o.cell_id))
        WHEN s.source <> 'duplicate' AND o.street_id IS NOT NULL THEN concat(s.old_value, '>', s.new_value, o.street_id)
        ELSE object_key::text
    END AS cause
FROM likely AS s
INNER JOIN osmq_data.consistency_objects AS o USING (object_key)
LEFT JOIN reversed AS r USING (old_value, new_value)
WHERE
    (s.key NOT IN ('name', 'addr:street')
        OR (s.confidence, s.new_value) > (r.reverse_confidence, s.old_value) IS NOT FALSE)
    AND NOT EXISTS (SELECT FROM questioned AS q WHERE q.object_key = s.object_key AND q.key = s.key);

CREATE VIEW osmq_internal.consistency_groups AS
WITH faults AS (
    -- A finding has at most 200 objects, so that it can be checked and loaded into an editor.
    SELECT *, (row_number() OVER (PARTITION BY kind, key, cause ORDER BY object_key) - 1) / 200 AS part
    FROM osmq_internal.consistency_faults
)

SELECT
    osmq_internal.format_object_key(min(object_key), '/') || '#'
    || coalesce(nullif(key, ''), min(facts -> 'related_keys' ->> 0)) AS subject,
    kind, key, min(object_key) AS object_key,
    array_agg(object_key ORDER BY object_key) AS object_keys,
    -- A duplicate involves the other object too.
    array_remove(ARRAY[CASE key WHEN '' THEN min(facts -> 'related_keys' ->> 0)::bigint END], NULL) AS other_keys,
    avg(confidence) AS confidence
FROM faults
GROUP BY kind, key, cause, part;

CREATE VIEW osmq_internal.consistency_subjects AS
SELECT subject, array(SELECT osmq_internal.format_object_key(k.id, '/') FROM unnest(object_keys || other_keys) AS k (id)) AS members
FROM osmq_internal.consistency_groups;

CREATE VIEW osmq_internal.consistency_findings AS
WITH groups AS (
    SELECT g.*, d.*
    FROM osmq_internal.consistency_groups AS g
    CROSS JOIN LATERAL (
        SELECT
            (array_agg(s ORDER BY k.object_key))[1] AS score,
            (array_agg(o.name ORDER BY k.object_key))[1] AS name,
            max(osmq_internal.estimate_impact(o.tags)) AS prominence,
            jsonb_path_query_array(jsonb_agg(c.edits ORDER BY k.object_key), '$[*][*]') AS edits
        FROM unnest(g.object_keys) AS k (object_key)
        INNER JOIN osmq_data.consistency_scores AS s ON (k.object_key, g.key) = (s.object_key, s.key)
        CROSS JOIN osmq_internal.get_consistency_object(k.object_key) AS o
        CROSS JOIN LATERAL (
            SELECT
                coalesce(jsonb_agg(osmq_internal.build_edit(
                    ('{node,way,relation}'::text[])[k.object_key & 3], k.object_key >> 2, t.key, o.tags ->> t.key, t.value
                )), '[]') AS edits
            FROM jsonb_each_text(coalesce(s.facts -> 'changes', jsonb_build_object(s.key, s.new_value))) AS t
            WHERE s.key <> ''
        ) AS c
    ) AS d
)

SELECT
    g.kind,
    g.subject,
    m.members,
    ('{node,way,relation}'::text[])[g.object_key & 3] AS osm_type,
    g.object_key >> 2 AS osm_id,
    CASE WHEN cardinality(g.object_keys) = 1 OR s.key = 'name' OR s.source = 'street' THEN g.name END AS name,
    CASE WHEN NOT s.facts ? 'changes' THEN nullif(g.key, '') END AS tag_key,
    CASE WHEN s.facts ? 'changes' THEN g.key || '=' || s.old_value WHEN g.key <> ''
        THEN s.old_value END AS current_value,
    CASE
        WHEN s.facts ? 'changes' THEN replace(osmq_internal.format_new_tags(s.facts -> 'changes'), ' and ', ' + ')
        WHEN g.key <> '' THEN s.new_value
    END AS suggested_value,
    g.edits,
    g.confidence,
    -- Routers and geocoders read these keys. A change of spelling or tagging style matters less.
    g.prominence * CASE
        WHEN s.source IN ('deprecated', 'word_form', 'whitespace', 'lower_case', 'upper_case', 'layer', 'stray_layer')
            THEN 0.3
        WHEN s.old_value LIKE '%\_link' THEN 0.3
        WHEN g.key IN ('name', 'ref', 'highway', 'oneway', 'maxspeed', 'access', 'addr:street') THEN 1
        ELSE 0.5
    END AS impact,
    concat_ws(' ', s.source, g.key, CASE WHEN s.source ~ 'deprecated|category|_name' OR g.key = 'highway'
        THEN s.old_value END,
        s.facts ->> 'word') AS pattern,
    osmq_internal.describe_consistency_evidence(g.score, g.name)
    || CASE WHEN cardinality(g.object_keys) > 1 THEN format(' This holds for %s objects.', cardinality(g.object_keys))
        ELSE '' END
        AS reason,
    s.facts - '{related_keys,changes}'::text[] || jsonb_build_object(
        'rule', s.source, 'support_count', s.support_count, 'total_count', s.total_count,
        'related',
        array(SELECT osmq_internal.format_object_key(k::bigint, '/')
            FROM jsonb_path_query(s.facts, '$.related_keys[*] ? (@ != null)') AS k)
    ) AS evidence,
    m.shape
FROM groups AS g
CROSS JOIN LATERAL (SELECT (g.score).*) AS s
CROSS JOIN LATERAL (
    SELECT
        array_agg(osmq_internal.format_object_key(k.object_key, '/') ORDER BY k.ordinal) AS members,
        st_collectionextract(st_collect(x.geom ORDER BY k.ordinal)) AS shape
    FROM unnest(g.object_keys || g.other_keys)
        WITH ORDINALITY AS k (object_key, ordinal)
    CROSS JOIN LATERAL (
        SELECT geom FROM osmq_internal.objects
        WHERE osm_type = ('{node,way,relation}'::text[])[k.object_key & 3] AND osm_id = k.object_key >> 2
        LIMIT 1  -- noqa: AM09
    ) AS x
) AS m
WHERE m.shape IS NOT NULL;

-- A duplicate is fixed when one of the two objects is gone or has lost its category.
CREATE VIEW osmq_internal.consistency_fixed AS
SELECT f.finding_id
FROM osmq_data.findings AS f
WHERE f.kind = 'duplicate_object' AND EXISTS (
    SELECT FROM osmq_internal.unnest_members(f.members) AS m
    WHERE coalesce(osmq_internal.get_main_category(osmq_internal.get_object_tags(m.osm_type, m.osm_id)), '')
        NOT IN (f.evidence ->> 'detail', f.evidence ->> 'new_category')
);
