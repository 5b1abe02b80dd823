CREATE TEMPORARY TABLE incoming_places (LIKE osmq_data.gazetteer);
