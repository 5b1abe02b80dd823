SELECT format(
    '%s compared with their neighbours; %s for missing keys in osmq.value_suggestions',
    osmq_internal.format_count((SELECT count(*) FROM osmq_data.consistency_objects), 'tagged object'),
    osmq_internal.format_count((SELECT count(*) FROM osmq_data.consistency_suggestions), 'likely value')
) AS line;
