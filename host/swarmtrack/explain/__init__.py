"""Shows what happened in an emulated run, packet by packet."""
