-- The places whose name contains the given one, apart from case, diacritics and punctuation.
SELECT name FROM osmq_internal.named_places
WHERE strpos(osmq_internal.normalize_name(name), osmq_internal.normalize_name(%(name)s)) > 0
GROUP BY name
ORDER BY length(name), name
LIMIT 5;
