CALL osmq_internal.declare_stage_style('checks', 'Your checks', '#5d3a9b');
