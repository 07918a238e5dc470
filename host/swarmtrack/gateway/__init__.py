"""From serial bytes to a track. Knows only the site file and the protocol."""
