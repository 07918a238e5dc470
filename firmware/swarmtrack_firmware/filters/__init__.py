"""Integer filters and the kernels that they share."""
