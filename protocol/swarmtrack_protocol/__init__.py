"""Wire formats shared by nodes, sink and gateway. Runs on MicroPython and CPython; does no I/O."""
