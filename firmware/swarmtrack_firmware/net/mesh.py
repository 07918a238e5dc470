"""Where `frugal` imports these from."""

from .neighbours import FULL_TRUST as FULL_TRUST
from .neighbours import Neighbour as Neighbour
