"""The model's features. Stored labels and the pretrained model hold these names, so renaming one needs a migration."""

_SIGNAL_FEATURES = (
    "step_m", "longest_step_m", "kmh", "spikes", "roughness", "worst_roughness", "jerk", "worst_jerk", "zigzag",
    "distance", "worst_distance", "worst_drift", "worst_cost", "u_turns", "on_foot", "by_car",
)  # fmt: skip
_SEGMENT_CAUSES = ("one_way", "no_access", "missing_segment", "competing_road")
# "gain" is the increase of the match cost when the segment's way is excluded.
_SEGMENT_FEATURES = (
    "total_m",
    "inside_m",
    "metres",
    "gain",
    "distance",
    "other_distance",
    "roughness",
    "jerk",
    "at_end",
)

FEATURE_NAMES = (
    *_SIGNAL_FEATURES,
    *(f"{cause}_{name}" for cause in _SEGMENT_CAUSES for name in _SEGMENT_FEATURES),
    *(f"missing_segment_{name}" for name in ("farthest", "straightness", "detour")),
    "excess_m",
    "context_distance",
    "context_drift",
    *(
        f"{cause}_other_{name}"
        for cause in _SEGMENT_CAUSES
        for name in ("m", "margin", "separation", "drift", "worst_distance")
    ),
    *(
        f"competing_road_{name}"
        for name in ("margin", "close_m", "fewer_edges", "more_edges", "other_same_speed", "other_same_class")
    ),
)
