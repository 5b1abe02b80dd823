-- needs: candidates, tags/categories
-- Categories that the name, brand or other tags contradict, and names that only describe the object.

-- Returns the "changes" that replace category with new_category, or an empty object if they have the same key.
CREATE FUNCTION osmq_internal.build_category_changes(category text, new_category text) RETURNS jsonb
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE
    WHEN split_part(category, '=', 1) = split_part(new_category, '=', 1) THEN '{}'
    ELSE jsonb_build_object('changes', jsonb_build_object(
        split_part(category, '=', 1), NULL, split_part(new_category, '=', 1), substring(new_category, '=(.*)')
    ))
END;

-- Fuel stations, ATMs, car parks and the like are no businesses here, since they share the name of another one.
CREATE FUNCTION osmq_internal.is_business(category text) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN category ~ '^(shop|craft)=|^tourism=(hotel|hostel|guest_house)$'
OR category ~ '^amenity=(restaurant|cafe|bar|pub|fast_food|ice_cream|bank|pharmacy|dentist|doctors|veterinary|cinema)$'
OR category IN ('amenity=car_rental', 'amenity=bureau_de_change');

CREATE FUNCTION osmq_internal.find_category_candidates(keys bigint[]) RETURNS SETOF osmq_internal.consistency_candidate
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    WITH objects AS MATERIALIZED (
        SELECT o.*, f.family
        FROM osmq_internal.read_consistency_objects(keys) AS o,
        osmq_internal.get_category_family(o.category, o.dimension) AS f (family)
        WHERE f.family IS NOT NULL
    ),

    votes AS MATERIALIZED (
        SELECT
            o.object_key, o.category, t.token, t.is_word, c.top_category, c.total_count - 1 AS total_count,
            (c.category_counts ->> c.top_category)::integer AS support_count,
            coalesce((c.category_counts ->> o.category)::integer - 1, 0) AS own_count,
            count(*) FILTER (WHERE c.top_category = o.category) OVER (PARTITION BY o.object_key) AS own_token_count,
            count(*) OVER (PARTITION BY o.object_key, c.top_category) AS token_count
        FROM objects AS o
        CROSS JOIN osmq_internal.list_category_tokens(o.tags, o.category) AS t
        INNER JOIN osmq_data.consistency_token_categories AS c ON t.token = c.token AND o.family = c.family
    ),

    brand_matches AS MATERIALIZED (
        SELECT o.object_key, array_agg(DISTINCT b.category) AS categories
        FROM objects AS o
        INNER JOIN osmq_internal.brands AS b ON lower(o.name) = lower(b.name)
        GROUP BY o.object_key
    ),

    proposals AS (
        (
            SELECT DISTINCT ON (object_key, top_category)
                object_key, CASE WHEN is_word THEN 'category_word' ELSE 'category_tag' END AS source, top_category,
                support_count, own_count, total_count,
                jsonb_build_object('detail', token, 'token_count', token_count, 'own_token_count', own_token_count)
                    AS facts
            FROM votes
            WHERE
                top_category <> category AND own_count <= 0.1 * support_count AND support_count >= 0.85 * total_count
                AND (
                    NOT is_word OR support_count >= 5 AND length(token) >= 5 AND own_token_count = 0
                    -- A word is evidence between kinds of business. Elsewhere it is often a place or a dedication.
                    AND osmq_internal.is_business(category) AND osmq_internal.is_business(top_category)
                )
                AND (token !~ '^(name|brand)' OR osmq_internal.is_business(category)
                    AND osmq_internal.is_business(top_category))
            ORDER BY object_key ASC, top_category ASC, support_count / (total_count + 5.0) DESC, token ASC
        )
        UNION ALL
        SELECT
            o.object_key, 'category_brand' AS source, b.categories[1], 1 AS support_count, 0 AS own_count,
            osmq_internal.get_value_count('name', o.name) - 1 AS total_count,
            jsonb_build_object('detail', o.name, 'token_count', (o.tags ?| '{brand,brand:wikidata}')::integer) AS facts
        FROM brand_matches AS b
        INNER JOIN osmq_data.consistency_objects AS o USING (object_key)
        WHERE
            osmq_internal.get_category_family(o.category, o.dimension) = 'poi' AND cardinality(b.categories) = 1
            AND osmq_internal.get_category_family(b.categories[1], o.dimension) = 'poi'
            -- Many short brands are ordinary words.
            AND (o.tags ?| '{brand,brand:wikidata}' OR length(o.name) > 5
                AND osmq_internal.get_value_count('name', o.name) >= 2)
            AND osmq_internal.is_business(o.category) AND osmq_internal.is_business(b.categories[1])
    )

    SELECT
        object_key, p.source, split_part(o.category, '=', 1) AS key, substring(o.category, '=(.*)') AS old_value,
        substring(p.top_category, '=(.*)') AS new_value, p.support_count, p.own_count, p.total_count,
        p.facts || osmq_internal.build_category_changes(o.category, p.top_category) || jsonb_build_object(
            'new_category', p.top_category,
            'is_same_group',
            EXISTS (SELECT FROM osmq_internal.category_groups WHERE categories @> ARRAY[o.category, p.top_category])
        ) AS facts
    FROM proposals AS p
    INNER JOIN osmq_data.consistency_objects AS o USING (object_key)
    WHERE
        -- The road-type stage decides between the classes of through roads.
        o.category || p.top_category !~ 'highway=(motorway|trunk|primary|secondary|tertiary)'
        AND p.top_category <> o.category AND o.category NOT SIMILAR TO '%=(construction|proposed|vacant)'
        -- A pharmacy in a chain store has the store's name.
        AND (o.category <> 'amenity=pharmacy' OR p.top_category NOT IN ('shop=chemist', 'shop=supermarket'))
        AND (split_part(p.top_category, '=', 1) = split_part(o.category, '=', 1)
            OR NOT o.tags ? split_part(p.top_category, '=', 1));
END;

-- A name that repeats one of the object's tag values, or is only the region's word for its category.
CREATE FUNCTION osmq_internal.find_descriptive_name_candidates(keys bigint[])
RETURNS SETOF osmq_internal.consistency_candidate
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    WITH objects AS MATERIALIZED (
        SELECT * FROM osmq_internal.read_consistency_objects(keys)
        WHERE name IS NOT NULL AND NOT tags ?| '{brand,brand:wikidata,wikidata,wikipedia,place,public_transport}'
    )

    SELECT DISTINCT ON (o.object_key)
        o.object_key, d.source, 'name' AS key, o.name, NULL AS new_value, d.support_count, 0 AS own_count,
        d.total_count,
        jsonb_build_object('detail', d.detail) AS facts
    FROM objects AS o
    CROSS JOIN LATERAL (
        SELECT 'descriptive_name' AS source, 1 AS support_count, 1 AS total_count, t.key || '=' || t.value AS detail
        FROM jsonb_each_text(o.tags) AS t
        WHERE
            replace(lower(t.value), '_', ' ') = lower(o.name)
            AND (t.key = any(osmq_internal.get_primary_keys())
                OR t.key IN ('addr:housenumber', 'sport', 'surface', 'service'))
        UNION ALL
        SELECT 'generic_name' AS source, (c.category_counts ->> o.category)::integer - 1, c.total_count - 1, o.category
        FROM osmq_data.consistency_token_categories AS c
        WHERE
            c.token = lower(o.name) AND c.top_category = o.category AND o.category NOT LIKE 'shop=%'
            AND c.total_count >= 5 AND c.token NOT IN (SELECT lower(b.name) COLLATE "C" FROM osmq_internal.brands AS b)
            -- A chain's name stands alone, whereas a generic word is mostly part of longer names.
            AND 2 * osmq_internal.get_value_count('name', o.name) < c.total_count
    ) AS d
    ORDER BY o.object_key, d.source, d.detail;
END;
