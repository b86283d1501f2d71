"""Who is who: the herd, its coats, and people's corrections."""
