-- The page lists the statuses in this order, and selects the first by default.
CALL osmq_internal.declare_legend(
    'status', 'Status', 'status', FALSE,
    'open', 'Open', '#d55e00',
    'confirmed', 'Confirmed', '#0072b2',
    'needs_survey', 'Needs survey', '#e69f00',
    'fixed', 'Fixed', '#009e73',
    'dismissed', 'Dismissed', '#8c939b',
    'withdrawn', 'Withdrawn', '#cfd3d8'
);
CALL osmq_internal.declare_qgis_layer('findings', 'status', 100, is_visible => TRUE);
CALL osmq_internal.declare_qgis_layer('finding_lines', 'status', 99, is_visible => TRUE);
CALL osmq_internal.declare_qgis_layer('finding_areas', 'status', 98, is_visible => TRUE);

CALL osmq_internal.declare_legend(
    'open', 'Open findings', 'open', TRUE,
    '0', 'None', '#fff7dc',
    '1', '1 to 9', '#fed98e',
    '10', '10 to 99', '#fe9929',
    '100', '100 or more', '#993404'
);
CALL osmq_internal.declare_qgis_layer('district_findings', 'open', 25);
