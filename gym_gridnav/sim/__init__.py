"""The rules of each family of environments. Families never import each other."""
