"""Opens the hardware that a driver is handed. One module for each bus and port, so a board holds just one."""
