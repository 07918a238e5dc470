"""The parts of the network, which the three roles compose. Each opens with what it keeps true.

All roles: `clock`, `link`, `neighbours`, `join` .
Node and tag: `search`. Node and sink: `beacons`, `duplicates`.
Node only: `routes`, `reports`, `health`. Sink only: `founder`.
"""
