DROP TABLE IF EXISTS
pg_temp.person_name_entries, pg_temp.batch_persons, pg_temp.person_places, pg_temp.batch_profiles, pg_temp.batch_keys;

-- The columns after qid are the fields of PersonNameEntry.
CREATE TEMPORARY TABLE person_name_entries (
    qid bigint, spellings text[], phonetic_codes text[], initials text, word_count smallint, regnal_number smallint,
    title_kinds text[], has_particle boolean, keys text[] COLLATE "C", name_parts text[]
) ON COMMIT DROP;
