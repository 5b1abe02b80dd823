DELETE FROM osmq_data.checks WHERE name = %(name)s;

INSERT INTO osmq_data.checks (name, query, description) VALUES (%(name)s, %(query)s, %(description)s);

SELECT osmq_internal.mark_changed('checks');
