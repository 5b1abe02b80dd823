CALL osmq_internal.declare_stage_style('roadtype', 'Road class', '#d55e00');

DO $$
DECLARE
    classes text[] := ARRAY[
        'motorway,motorway_link,trunk,trunk_link', 'Motorway, trunk', '#222222',
        'primary,primary_link', 'Primary', '#d55e00',
        'secondary,secondary_link', 'Secondary', '#e69f00',
        'tertiary,tertiary_link', 'Tertiary', '#009e73',
        'unclassified', 'Unclassified', '#cc79a7',
        'residential,living_street', 'Residential', '#0072b2',
        'service,track', 'Service, track', '#56b4e9',
        NULL, 'Unknown', '#b4b9bf'
    ];
BEGIN
    CALL osmq_internal.declare_legend('highway', 'Class as tagged', 'highway', FALSE, VARIADIC classes);
    CALL osmq_internal.declare_legend('predicted', 'Class as predicted', 'predicted', FALSE, VARIADIC classes);
END
$$;

CALL osmq_internal.declare_legend(
    'suspicion', 'Probability of a wrong class', 'suspicion', TRUE,
    '0', 'Under 10%', '#b9d3ea',
    '0.1', '10 to 25%', '#8c96c6',
    '0.25', '25 to 50%', '#88419d',
    '0.5', '50% or more', '#3a0038',
    NULL, 'Not scored', '#b4b9bf'
);

CALL osmq_internal.declare_map_layer('highway', 'roadtype', 'roads', 'line');
CALL osmq_internal.declare_map_layer('predicted', 'roadtype', 'roads', 'line');
CALL osmq_internal.declare_map_layer('suspicion', 'roadtype', 'roads', 'line');
CALL osmq_internal.declare_qgis_layer('road_predictions', 'suspicion', 50);
