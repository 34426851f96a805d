"""Small games written on the public authoring classes alone, as examples to learn from."""
