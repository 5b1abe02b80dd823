-- The history stays complete only while every diff has user ids.
UPDATE osmq_data.history AS h SET complete_until = greatest(h.complete_until, %(data_date)s)
FROM osmq_data.map AS m
WHERE h.complete_until >= m.data_date AND (%(has_uids)s OR NOT h.has_uids);

UPDATE osmq_data.map SET data_date = greatest(data_date, %(data_date)s);
