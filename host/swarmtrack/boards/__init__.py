"""From a site file to files on a board."""
