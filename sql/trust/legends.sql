CALL osmq_internal.declare_stage_style('trust', 'Edit history', '#e69f00');

CALL osmq_internal.declare_legend(
    'risk', 'Probability of a correction', 'correction_risk', TRUE,
    '0', 'Under 5%', '#b9d3ea',
    '0.05', '5 to 10%', '#8c96c6',
    '0.1', '10 to 25%', '#88419d',
    '0.25', '25% or more', '#3a0038',
    NULL, 'Needs history', '#b4b9bf'
);
CALL osmq_internal.declare_legend(
    'trust', 'Trust', 'trust', TRUE,
    '0', 'Under 0.25', '#a6d6ee',
    '0.25', '0.25 to 0.5', '#56a4d9',
    '0.5', '0.5 to 0.75', '#1767ac',
    '0.75', '0.75 or more', '#08306b',
    NULL, 'Needs history', '#b4b9bf'
);
CALL osmq_internal.declare_legend(
    'activity', 'Mapping activity', 'active', FALSE,
    'true', 'Active', '#0072b2',
    'false', 'Quiet', '#e69f00',
    NULL, 'Needs history', '#b4b9bf'
);

CALL osmq_internal.declare_map_layer('risk', 'trust', 'trust', 'line');
CALL osmq_internal.declare_map_layer('trust', 'trust', 'trust', 'line');
CALL osmq_internal.declare_map_layer('activity', 'trust', 'grid', 'fill');
CALL osmq_internal.declare_qgis_layer('road_trust', 'risk', 51);
CALL osmq_internal.declare_qgis_layer('grid_activity', 'activity', 30);
