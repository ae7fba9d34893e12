"""Kernel Module Management."""
