"""Experiments on one type or operation. Each takes a `Lab`; `plan.py` lists and orders them."""
