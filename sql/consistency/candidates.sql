-- needs: statistics
-- A candidate proposes new_value for one key of one object. Rules generate candidates, and one model ranks them.

CREATE TYPE osmq_internal.consistency_candidate AS (  -- noqa: LT01
    object_key bigint,
    -- The rule that generated it.
    source text,
    key text,
    -- NULL if the key is missing.
    old_value text,
    -- NULL if the key is to be removed.
    new_value text,
    -- Of the total_count other objects that the rule compares, support_count have new_value and own_count old_value.
    support_count integer,
    own_count integer,
    total_count integer,
    -- The rule's other evidence. "changes" maps keys to new values, if more than `key` changes.
    facts jsonb
);

CREATE FUNCTION osmq_internal.get_value_count(tag_key text, tag_value text) RETURNS integer
LANGUAGE sql STABLE STRICT PARALLEL SAFE
RETURN (
    SELECT coalesce(sum(object_count), 0) FROM osmq_data.consistency_value_counts
    WHERE normalized_value = osmq_internal.normalize_value(tag_value) AND key = tag_key AND value = tag_value
);
