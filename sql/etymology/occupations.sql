-- needs: encodings
-- Occupations are grouped into fields, the granularity at which the street names of a neighborhood share a theme.

-- Returns the bitmask of the named fields. Comparing every pair of nearby streets is faster with masks than with arrays.
CREATE FUNCTION osmq_internal.encode_fields(VARIADIC fields text[]) RETURNS integer
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN osmq_internal.encode_bitmask(fields, ARRAY[
    'literature', 'music', 'art', 'stage and screen', 'politics', 'military', 'religion', 'science', 'medicine',
    'engineering', 'architecture', 'humanities', 'law', 'business', 'exploration', 'teaching', 'journalism'
]);

-- Returns true if field_mask has any of the named fields.
CREATE FUNCTION osmq_internal.has_any_field(field_mask integer, VARIADIC fields text[]) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN field_mask & osmq_internal.encode_fields(VARIADIC fields) > 0;

CREATE VIEW osmq_internal.occupation_fields AS
SELECT f.field, osmq_internal.encode_fields(f.field) AS field_mask, o.key::bigint AS occupation, o.value AS name
FROM (
    VALUES
    ('literature', '{"36180": "writer", "49757": "poet", "6625963": "novelist", "214917": "playwright",
        "482980": "author", "11774202": "essayist", "12144794": "prose writer", "333634": "translator",
        "4853732": "children''s writer", "18939491": "diarist"}'),
    ('music', '{"36834": "composer", "639669": "musician", "486748": "pianist", "158852": "conductor",
        "765778": "organist", "1259917": "violinist", "855091": "guitarist", "753110": "songwriter",
        "8178443": "librettist"}'),
    ('art', '{"1028181": "painter", "1281618": "sculptor", "644687": "illustrator", "33231": "photographer",
        "483501": "artist", "11569986": "printmaker", "329439": "engraver"}'),
    ('stage and screen', '{"33999": "actor", "177220": "singer", "28389": "screenwriter", "245068": "comedian",
        "2490358": "choreographer", "5716684": "dancer", "2526255": "film director", "10800557": "film actor",
        "2259451": "stage actor", "2865819": "opera singer"}'),
    ('politics', '{"82955": "politician", "193391": "diplomat", "372436": "statesperson",
        "3242115": "revolutionary", "34074720": "suffragette", "116": "monarch"}'),
    ('military', '{"47064": "military personnel", "189290": "military officer", "4991371": "soldier",
        "1397808": "resistance fighter"}'),
    ('religion', '{"1234713": "theologian", "2259532": "cleric", "42603": "priest", "250867": "Catholic priest",
        "611644": "Catholic bishop", "152002": "pastor", "733786": "monk"}'),
    ('science', '{"170790": "mathematician", "169470": "physicist", "593644": "chemist", "11063": "astronomer",
        "2374149": "botanist", "350979": "zoologist", "864503": "biologist", "520549": "geologist",
        "18805": "naturalist", "3055126": "entomologist", "901": "scientist"}'),
    ('medicine', '{"39631": "physician", "774306": "surgeon", "211346": "psychiatrist",
        "212980": "psychologist", "186360": "nurse"}'),
    ('engineering', '{"81096": "engineer", "205375": "inventor", "2095549": "aircraft pilot"}'),
    ('architecture', '{"42973": "architect"}'),
    ('humanities', '{"4964182": "philosopher", "201788": "historian", "14467526": "linguist",
        "188094": "economist", "2306091": "sociologist", "3621491": "archaeologist", "4773904": "anthropologist",
        "14972848": "lexicographer", "1792450": "art historian"}'),
    ('law', '{"40348": "lawyer", "185351": "jurist", "16533": "judge"}'),
    ('business', '{"131524": "entrepreneur", "43845": "businessperson", "2516866": "publisher",
        "806798": "banker", "215536": "merchant"}'),
    ('exploration', '{"11900058": "explorer", "901402": "geographer", "11631": "astronaut"}'),
    ('teaching', '{"1622272": "university teacher", "121594": "professor", "37226": "teacher",
        "1231865": "pedagogue"}'),
    ('journalism', '{"1930187": "journalist", "1086863": "columnist"}')
) AS f (field, occupations), jsonb_each_text(f.occupations::jsonb) AS o;
