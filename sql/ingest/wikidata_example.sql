-- The items of examples/wikidata-made-up.jsonl have invented ids, which must not be proposed for a real street. Unless
-- the map is absent or is the example's, this deletes them and the findings that propose them. Returns the number of
-- deleted persons. Every load of a map or of Wikidata calls it.
CREATE FUNCTION osmq_internal.delete_example_items() RETURNS integer
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    example_qids constant int8range := '[900000001, 900000116]';
    -- File names are not distinctive, so the example map is identified by the bounding box in its header.
    example_box constant geometry := st_makeenvelope(24.9351762, 60.1641550, 24.9534145, 60.1791130, 4326);
    deleted_ids text[];
BEGIN
    IF NOT EXISTS (SELECT FROM osmq_data.map WHERE (st_hausdorffdistance(header_box, example_box) < 1e-6) IS NOT TRUE) THEN
        RETURN 0;
    END IF;
    WITH deleted AS (
        DELETE FROM osmq_data.wikidata_persons
        WHERE qid >= lower(example_qids) AND qid < upper(example_qids) AND label LIKE '% (example)'
        RETURNING qid
    )
    SELECT array_agg('Q' || qid) INTO deleted_ids FROM deleted;
    IF deleted_ids IS NULL THEN
        RETURN 0;
    END IF;
    DELETE FROM osmq_data.wikidata_places
    WHERE qid >= lower(example_qids) AND qid < upper(example_qids) AND labels && '{Helsinki,Turku,Stockholm}';
    -- A verdict on an invented id would otherwise apply to the real proposal for the same street. Reviews are
    -- append-only, so a new one reopens the question.
    INSERT INTO osmq_data.reviews (
        finding_id, stage, kind, members, name, tag_key, judged_value, suggested_value, pattern, shape, verdict, reviewer
    )
    SELECT finding_id, stage, kind, members, name, tag_key, judged_value, suggested_value, pattern, shape, 'open', 'osmq'
    FROM (
        SELECT DISTINCT ON (finding_id) * FROM osmq_data.reviews
        WHERE stage = 'etymology' AND verdict IS NOT NULL
        ORDER BY finding_id, review_id DESC
    ) AS latest
    WHERE verdict <> 'open' AND coalesce(corrected_value, suggested_value) = ANY(deleted_ids);
    DELETE FROM osmq_data.findings WHERE suggested_value = ANY(deleted_ids);
    IF EXISTS (SELECT FROM osmq_data.wikidata_persons) THEN
        PERFORM osmq_internal.mark_changed('wikidata');
    ELSE
        DELETE FROM osmq_data.revisions WHERE input = 'wikidata';
    END IF;
    RETURN cardinality(deleted_ids);
END
$$;

-- An upgraded or restored database may hold the example items together with another map.
SELECT osmq_internal.delete_example_items();
