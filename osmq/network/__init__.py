"""The routable network of a window of the map, for car, bike and foot.

`reader.read_network` builds the edges between junctions, which all modes share. `turns.build_turn_graph` applies one
mode's access, barriers and turn restrictions to them, `via_ways` adds the restrictions that span several junctions, and
`search.Router` finds routes on either result.
"""

MODES = ("car", "bike", "foot")

# The access levels of sql/core/network.sql.
CLOSED = 0
RESTRICTED = 1
PUBLIC = 2
