#!/usr/bin/env python3
"""Rank sessions by retention, and suggest which to archive."""

from _launch import launch

launch("automations", "run_decay")
