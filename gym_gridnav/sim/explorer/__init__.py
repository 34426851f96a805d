"""An agent with range sensors, driving through a maze of tiles.

Positions are in units, ten to a tile, from the lower left corner: y points up. The heading is in
radians, clockwise from +y.
"""
