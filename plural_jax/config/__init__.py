"""Defaults and checks. A file in configs/ only overrides."""
