"""How every command writes files: it replaces its own earlier output, and refuses anything else."""

from .output import Output, site_inputs

__all__ = ["Output", "site_inputs"]
