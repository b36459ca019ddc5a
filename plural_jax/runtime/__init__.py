"""Devices, checkpoints and metric writers."""
