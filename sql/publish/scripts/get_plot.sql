SELECT plots[array_position(plot_names, %(name)s)] AS png FROM osmq_data.evaluations
WHERE stage = %(stage)s AND %(name)s = any(plot_names);
