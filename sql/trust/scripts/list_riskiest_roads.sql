SELECT way_id, highway, name, round(correction_risk::numeric, 3)::float8 AS correction_risk, trust, risk_reason
FROM osmq.road_trust AS t
WHERE way_id IN (
    SELECT k.way_id FROM osmq_data.correction_risks AS k
    ORDER BY k.correction_risk DESC, k.way_id ASC
    LIMIT %(row_count)s
)
ORDER BY t.correction_risk DESC, way_id ASC;
