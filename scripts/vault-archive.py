#!/usr/bin/env python3
"""Move due sessions to the archive."""

from _launch import launch

launch("automations", "run_archive")
