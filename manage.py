#!/usr/bin/env python
"""The same as the `prefbest` command."""

from prefbest.cli import main

if __name__ == "__main__":
    main()
