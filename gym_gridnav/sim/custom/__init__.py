"""Compiled games that users write: a family whose rules and state they declare."""
