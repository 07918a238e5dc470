"""The default scheme: one leader for each target asks only the nodes that are worth their energy.

Every node:  member       answers questions, and passes events to the parts below
             sightings    keeps its own readings, target by target; `association` does so for anonymous ones
             initiation   starts a track for a target that no leader accounts for
A leader:    leader       runs each period's steps, which are:
             asking       gathering readings, from the nodes that `choice` picks and `trust` rates
             track        estimating, and judging whether the target is real; `noise` learns the errors
             reporting    telling the gateway what is news
             handover     passing the track to a node nearer the target
"""
