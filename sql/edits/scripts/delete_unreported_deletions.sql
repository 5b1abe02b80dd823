-- publish_findings would mark these as fixed, because their objects are not on the map.
DELETE FROM osmq_data.findings
WHERE
    stage = 'edits' AND state <> 'fixed' AND evidence ->> 'action' = 'delete'
    AND finding_id NOT IN (SELECT x.finding_id FROM osmq_internal.edits_fixed AS x)
    AND finding_id NOT IN (
        SELECT osmq_internal.compute_finding_id(r.kind, r.subject, r.current_value) FROM osmq_internal.edits_findings AS r
    );
