CREATE TEMPORARY TABLE later_objects (LIKE osmq_internal.tagged_objects) ON COMMIT DROP;
