#!/usr/bin/env python3
"""Move due sessions to the archive."""

from _launch import launch

launch("governance", "run_archive")
