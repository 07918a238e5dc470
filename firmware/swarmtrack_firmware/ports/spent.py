"""What `thrift` lets go of. A build without plug-ins fills this in: see the host's `boards/spent.py`."""

# Lines of words. The first has the modules that a later import may ask for. Each other has a module, and then
# its methods and globals that a running board cannot reach.
SPENT = ()  # type: tuple[str, ...]
