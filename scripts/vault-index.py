#!/usr/bin/env python3
"""Refresh the session index and the other views."""

from _launch import launch

launch("automations", "run_index")
