UPDATE osmq_data.relations SET area = osmq_internal.build_relation_area(relation_id)
WHERE osmq_internal.is_area_relation(tags);

DELETE FROM osmq_data.map;

INSERT INTO osmq_data.map (
    sources, fingerprint, data_date, counts, replication_url, replication_sequence, replication_timestamp,
    chosen_area, header_box
)
VALUES (
    %(sources)s,
    %(fingerprint)s,
    %(data_date)s,
    %(counts)s || jsonb_build_object(
        'roads', (SELECT count(*) FROM osmq.roads),
        'buildings', (SELECT count(*) FROM osmq.buildings),
        'relations_without_area', (
            SELECT count(*) FROM osmq_data.relations
            WHERE tags ->> 'type' = 'multipolygon' AND area IS NULL
        )
    ),
    %(replication_url)s,
    %(replication_sequence)s,
    %(replication_timestamp)s,
    %(chosen_area)s::geometry,
    st_multi(%(header_box)s::geometry)
);

SELECT osmq_internal.delete_example_items();

-- The records of diffs apply only to the previous map.
DELETE FROM osmq_data.deletions;
DELETE FROM osmq_data.applied_changes;
