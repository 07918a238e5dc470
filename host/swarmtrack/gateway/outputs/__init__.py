"""Those that a running gateway tells its news."""
