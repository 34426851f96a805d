"""Compiling with numba: the options, the cache, and what compiled code is made of."""
