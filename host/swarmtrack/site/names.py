"""What targets are called, wherever people read of them."""

from collections.abc import Mapping

from .model import Site


def tag_names(site: Site) -> dict[int, str]:
    return {tag.id: tag.name for tag in site.tags if tag.name}


def target_name(names: Mapping[int, str], target: int) -> str:
    return names.get(target) or f"target {target}"
