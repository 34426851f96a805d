"""What games in plain Python are made of."""
