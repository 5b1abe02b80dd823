-- Wikidata as loaded. A qid is the number behind the Q.

CREATE TABLE osmq_data.wikidata_persons (
    qid bigint PRIMARY KEY,
    label text,
    -- Each spelling with the languages that use it: {"Karl Marx": ["de", "mul"]}.
    labels jsonb NOT NULL,
    aliases jsonb NOT NULL,
    given_names bigint[] NOT NULL,
    family_names bigint[] NOT NULL,
    occupations bigint[] NOT NULL,
    birth_year smallint,
    death_year smallint,
    sex bigint,
    born_in bigint[] NOT NULL,
    died_in bigint[] NOT NULL,
    buried_in bigint[] NOT NULL,
    educated_at bigint[] NOT NULL,
    worked_in bigint[] NOT NULL,
    -- The language editions with an article.
    wikipedias text[] NOT NULL
);

CREATE TABLE osmq_data.wikidata_places (
    qid bigint PRIMARY KEY,
    labels text[] NOT NULL,
    located_in bigint,
    sitelinks smallint NOT NULL,
    lon float8,
    lat float8
);

CREATE TABLE osmq_data.wikidata_streets (
    qid bigint PRIMARY KEY,
    labels text[] NOT NULL,
    named_after bigint[] NOT NULL,
    lon float8,
    lat float8
);

-- Given names, family names and occupations.
CREATE TABLE osmq_data.wikidata_terms (
    qid bigint PRIMARY KEY,
    label text NOT NULL
);

CREATE TABLE osmq_data.wikidata_link_counts (
    qid bigint PRIMARY KEY,
    links integer NOT NULL
);

-- The person index, which a refresh builds from the above.

CREATE TABLE osmq_data.person_profiles (
    qid bigint PRIMARY KEY,
    born_lon real,
    born_lat real,
    died_lon real,
    died_lat real,
    fields integer NOT NULL,
    sitelinks smallint NOT NULL,
    birth_year smallint,
    death_year smallint,
    word_count smallint NOT NULL,
    numeral smallint,
    titles smallint NOT NULL,
    has_particle boolean NOT NULL,
    is_female boolean NOT NULL,
    initials text COLLATE "C" NOT NULL,
    spellings text[] COLLATE "C" NOT NULL,
    sounds text[] COLLATE "C" NOT NULL,
    wikipedias text[] COLLATE "C" NOT NULL,
    -- The person's places, and those that directly contain them.
    place_qids bigint[] NOT NULL,
    other_places GEOMETRY (MULTIPOINT, 4326)
);

-- The best-known bearers of a key: worldwide where district is 0, else among those with a tie to the district.
CREATE TABLE osmq_data.person_keys (
    key text COLLATE "C" NOT NULL,
    district integer NOT NULL,
    bearers integer NOT NULL,
    -- Best first; each is qid * 8 + the role of the key in the person's name.
    entries bigint[] NOT NULL,
    PRIMARY KEY (key, district)
);

CREATE TABLE osmq_data.place_words (
    core text COLLATE "C" NOT NULL,
    source text NOT NULL CHECK (source IN ('wikidata', 'map')),
    is_famous boolean NOT NULL,
    lon float8 NOT NULL,
    lat float8 NOT NULL
);
CREATE INDEX place_words_core ON osmq_data.place_words (core);

-- Streets and results.

CREATE TABLE osmq_data.streets (
    street_id bigint PRIMARY KEY,
    lon float8 NOT NULL,
    lat float8 NOT NULL,
    block bigint NOT NULL,
    district integer NOT NULL,
    fold smallint NOT NULL,
    name text NOT NULL,
    way_ids bigint[] NOT NULL,
    untagged_way_ids bigint[] NOT NULL,
    -- The commonest value of name:etymology:wikidata, and the ids in all its values.
    tag text,
    tagged_qids bigint[] NOT NULL,
    -- The street's own item.
    own_qid bigint,
    -- The administrative areas around it, smallest first, and those of them no larger than a county.
    area_qids bigint[] NOT NULL,
    town_qids bigint[] NOT NULL,
    geom GEOMETRY (MULTILINESTRING, 4326) NOT NULL
);
CREATE INDEX streets_block ON osmq_data.streets (block);
CREATE INDEX streets_geom ON osmq_data.streets USING gist (geom);

CREATE TABLE osmq_data.street_candidates (
    street_id bigint NOT NULL,
    qid bigint NOT NULL,
    rank smallint NOT NULL,
    language text NOT NULL,
    core text NOT NULL,
    street_word text NOT NULL,
    prior_score real NOT NULL,
    prior_share real NOT NULL,
    prior_lead real,
    rivals smallint NOT NULL,
    bearers integer NOT NULL,
    route smallint NOT NULL,
    role smallint NOT NULL,
    rare_form boolean NOT NULL,
    declined boolean NOT NULL,
    last_match smallint NOT NULL,
    first_match smallint,
    second_match boolean,
    initials_match smallint,
    numeral_match smallint NOT NULL,
    title_match smallint NOT NULL,
    particle_match smallint NOT NULL,
    parts_matched real NOT NULL,
    joint smallint NOT NULL,
    word_count smallint NOT NULL,
    titles smallint NOT NULL,
    particles smallint NOT NULL,
    plain_words smallint NOT NULL,
    other_meaning smallint NOT NULL,
    last_is_given boolean NOT NULL,
    local_article boolean NOT NULL,
    born_km real,
    died_km real,
    nearest_km real,
    fields integer NOT NULL,
    sitelinks smallint NOT NULL,
    birth_year smallint,
    death_year smallint,
    is_female boolean NOT NULL,
    person_words smallint NOT NULL,
    person_titles smallint NOT NULL,
    PRIMARY KEY (street_id, rank)
);

-- What tags, reviews and Wikidata say a street is named after.
CREATE TABLE osmq_data.street_labels (
    street_id bigint PRIMARY KEY,
    source text NOT NULL CHECK (source IN ('tag', 'review', 'wikidata')),
    qids bigint[] NOT NULL,
    rejected_qids bigint[] NOT NULL
);

-- Each street's most probable candidate, accepted or not.
CREATE TABLE osmq_data.street_links (
    street_id bigint PRIMARY KEY,
    rank smallint NOT NULL,
    probability real NOT NULL,
    accepted boolean NOT NULL
);
