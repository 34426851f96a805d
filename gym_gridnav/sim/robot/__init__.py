"""A large robot with a polygon footprint, following a path on a costmap.

Units are metres, seconds and radians. A pose (x, y, θ) locates the centre of the rear axle.
"""
