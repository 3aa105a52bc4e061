"""Scores for one ranking of one topic. docs/measures.md defines them."""
