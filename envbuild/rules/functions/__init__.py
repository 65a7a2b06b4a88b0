"""The functions of the rule language, a module for each family. Each docstring is the function's documentation."""

from envbuild.rules.functions import collections, conversions, entities, files, generators, maps, predicates
from envbuild.rules.functions.registry import FUNCTIONS

__all__ = ["FUNCTIONS", "collections", "conversions", "entities", "files", "generators", "maps", "predicates"]
