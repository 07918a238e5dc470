"""A site turned into what each board is told: its settings, its driver's constants and the key."""
