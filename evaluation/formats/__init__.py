"""Readers for the input files. docs/files.md describes every form."""
