"""The Django app that runs campaigns. docs/architecture.md is the map."""
