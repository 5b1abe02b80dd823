CREATE TEMPORARY TABLE paper_names (street_id bigint, name text, language text) ON COMMIT DROP;
CREATE TEMPORARY TABLE paper_affixes (language text, prefixes text, suffixes text) ON COMMIT DROP;
