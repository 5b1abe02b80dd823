CALL osmq_internal.declare_stage_style('consistency', 'Tag values', '#56b4e9');
