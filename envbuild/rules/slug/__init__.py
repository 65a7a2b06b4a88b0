"""Slugs: how an application spells a title for use in a URL. docs/spelling.md describes the style text."""

from envbuild.rules.slug.fitting import fit
from envbuild.rules.slug.likeness import resembles
from envbuild.rules.slug.style import apply

__all__ = ["apply", "fit", "resembles"]
