"""The classes on which users write their own grid games."""
