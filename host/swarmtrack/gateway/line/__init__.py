"""From serial bytes to dated frames, each once and in order. No I/O."""
