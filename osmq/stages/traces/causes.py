"""The causes of a slice, with their captions. The order determines that of the pretrained model's outputs."""

CAUSES = {
    "ok": "The match is right",
    "one_way": "Against a one-way",
    "competing_road": "On a parallel way",
    "missing_segment": "A way is missing",
    "open_area": "Across an open area",
    "no_access": "On a closed way",
    "gps": "Poor GPS signal",
    "matcher": "Matcher error",
    "outside_map": "Outside the map",
    "non_highway": "On a railway, ferry, lift or pier",
}
# The model predicts these as missing_segment, and the map distinguishes them.
MAP_DERIVED_CAUSES = ("open_area", "outside_map", "non_highway")
LEARNED_CAUSES = tuple(cause for cause in CAUSES if cause not in ("ok", *MAP_DERIVED_CAUSES))

# Each pass of an edge has the bits of the causes for which there is evidence at that edge, and always WHOLE_SLICE_BIT.
WHOLE_SLICE_BIT = 1
EVIDENCE_BITS = {"one_way": 2, "no_access": 4, "missing_segment": 8, "competing_road": 16, "gps": 32}
