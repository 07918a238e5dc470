"""What stands between node logic and real hardware: the main loop, chips and radios."""
