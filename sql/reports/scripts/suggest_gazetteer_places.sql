SELECT name FROM osmq_data.gazetteer
WHERE starts_with(lower(name), left(lower(%(name)s), 5))
GROUP BY name
ORDER BY max(radius_m) DESC, length(name) ASC, name ASC
LIMIT 3;
