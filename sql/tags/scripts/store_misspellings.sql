INSERT INTO osmq_data.tag_misspellings
SELECT
    unnest(u.object_keys) AS object_key, key, value, m.usage_count, m.common_key, m.common_value, m.common_usage_count, m.confidence, m.typo_count
FROM
    unnest(
        %(key)s::text[], %(value)s::text[], %(usage_count)s::integer[], %(common_key)s::text[], %(common_value)s::text[],
        %(common_usage_count)s::integer[], %(confidence)s::real[], %(typo_count)s::smallint[]
    ) AS m (key, value, usage_count, common_key, common_value, common_usage_count, confidence, typo_count)
INNER JOIN pg_temp.new_tag_usage AS u USING (key, value);
