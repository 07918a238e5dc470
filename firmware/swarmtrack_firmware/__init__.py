"""Node and sink logic. The same files run on boards and in the emulator."""
