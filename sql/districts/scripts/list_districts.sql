SELECT * FROM osmq_internal.default_districts
WHERE %(admin_level)s::integer IS NULL
UNION ALL
SELECT * FROM osmq.district_quality
WHERE admin_level = %(admin_level)s::integer;
