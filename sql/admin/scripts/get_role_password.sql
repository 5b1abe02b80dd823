INSERT INTO osmq_data.role_passwords (purpose) VALUES (%(purpose)s) ON CONFLICT DO NOTHING;

SELECT password FROM osmq_data.role_passwords
WHERE purpose = %(purpose)s;
