"""Installs NFD and KMM where they are missing and needed."""
