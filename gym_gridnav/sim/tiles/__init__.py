"""Games on tiles: the compiled key-door rules, and the pieces of games written in Python."""
