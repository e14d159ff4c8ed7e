"""How accurate a result is, from a random sample that the user labels."""
