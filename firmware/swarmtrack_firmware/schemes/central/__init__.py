"""The central baseline, whose nodes only pass their readings on."""
