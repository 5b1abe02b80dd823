CALL osmq_internal.declare_stage_style('etymology', 'Namesakes', '#cc79a7');

CALL osmq_internal.declare_legend(
    'namesake', 'Named after a person', 'tag_status', FALSE,
    'untagged', 'Not tagged yet', '#cc79a7',
    'agrees', 'The tag agrees', '#0072b2',
    'differs', 'The tag differs', '#e69f00',
    'unresolved', 'Unknown item tagged', '#8c939b'
);

CALL osmq_internal.declare_map_layer('namesake', 'etymology', 'namesakes', 'line');
CALL osmq_internal.declare_qgis_layer('street_persons', 'namesake', 52);
