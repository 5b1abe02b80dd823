CALL osmq_internal.declare_stage_style('tags', 'Tags', '#0072b2');
