#!/usr/bin/env python3
"""The governance score, and its report."""

from _launch import launch

launch("automations", "run_score")
