"""The scheme of sites with rooms: nodes stream their readings, and the gateway follows each target."""
