CALL osmq_internal.grant_to_analysts();

INSERT INTO osmq_data.installation (version, digest, public_names)
VALUES (%(version)s, %(digest)s, %(names)s)
ON CONFLICT (only_row) DO UPDATE
    SET version = excluded.version, digest = excluded.digest, public_names = excluded.public_names;
