"""Measurements against other tools; `make bench` runs them."""
