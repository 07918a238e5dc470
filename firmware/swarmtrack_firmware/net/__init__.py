"""The network under every scheme: sealed packets, time, routes and reports."""
