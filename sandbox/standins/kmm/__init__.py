"""Kernel Module Management, flaws included.

Comments cite files of rh-ecosystem-edge/kernel-module-management, with the release branch in which they were read.
"""
