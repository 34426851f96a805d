"""Multi-agent path finding."""
