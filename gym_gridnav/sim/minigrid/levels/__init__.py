"""The level generators. Each is the ``reset`` of its tasks."""
