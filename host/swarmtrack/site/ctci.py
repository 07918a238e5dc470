"""The `[ctci]` table: settings of the schemes ctci, tcat and dcttp. The defaults are the paper's Table 2."""

from pydantic import Field

from ..inputs.section import Section


class Ctci(Section):
    compression_bound: float = Field(0.8, ge=0, le=16)  # eta, in standard deviations
    sub_cluster_size: int = Field(2, ge=1, le=8)  # the leader included
