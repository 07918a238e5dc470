"""Who is in which room and zone, from the track's rows. No I/O, and no clock but the track's."""
