CREATE OR REPLACE VIEW osmq.road_predictions AS
SELECT
    way_id,
    s.highway,
    CASE WHEN s.is_selected THEN s.suggested ELSE s.predicted END AS predicted,
    CASE WHEN s.is_selected THEN s.suggested_probability ELSE s.probability END AS probability,
    s.suspicion,
    r.geom,
    r.name,
    CASE WHEN s.is_selected THEN s.suggested END AS suggested,
    CASE WHEN s.is_selected THEN s.confidence END AS confidence
FROM osmq_data.road_scores AS s
INNER JOIN osmq.roads AS r USING (way_id);

CALL osmq_internal.comment_on_view(
    'osmq.road_predictions', 'The predicted class of each road, from models that were not trained on its own.',
    'way_id', 'The OSM way.',
    'highway', 'Its class as tagged when it was scored.',
    'predicted', 'The class that fits best. It equals suggested where that is not NULL.',
    'probability', 'The probability of that class.',
    'suspicion', 'The probability that mappers will change the tagged class within some years. NULL for highway=road.',
    'geom', 'The line.',
    'name', 'Its name.',
    'suggested', 'The class that a finding proposes instead of the tagged one, or NULL.',
    'confidence', 'The probability that a mapper who edits the road chooses suggested, before any reviews.'
);
CALL osmq_internal.grant_analyst_select('osmq.road_predictions');
