"""The grid core that every family shares. It knows neither Gymnasium nor pygame."""
