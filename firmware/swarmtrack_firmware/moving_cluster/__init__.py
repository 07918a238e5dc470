"""The parts of the CSIFP paper's schemes: a cluster that forms round the target and moves with it."""
