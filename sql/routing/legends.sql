CALL osmq_internal.declare_stage_style('routing', 'Routing', '#7a3e9d');
