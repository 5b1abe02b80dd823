-- Returns the numbers of the item ids in a tag's value, such as "Q1;Q2".
CREATE FUNCTION osmq_internal.parse_qids(tag text) RETURNS bigint[]
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN array(SELECT m.captures[1]::bigint FROM regexp_matches(tag, '\m[Qq]([0-9]{1,15})\M', 'g') AS m (captures));

-- As parse_qids, with each redirected id replaced by its target.
CREATE FUNCTION osmq_internal.parse_resolved_qids(tag text) RETURNS bigint[]
LANGUAGE sql STABLE PARALLEL SAFE
RETURN osmq_internal.resolve_redirects(osmq_internal.parse_qids(tag));

CREATE FUNCTION osmq_internal.get_sex_name(sex_qid bigint) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE
    WHEN sex_qid IS NULL THEN 'unknown'
    WHEN sex_qid IN (6581072, 1052281) THEN 'female'
    WHEN sex_qid IN (6581097, 2449503) THEN 'male'
    ELSE 'other'
END;
