#!/usr/bin/env python3
"""Search a vault by text, topic, status and date."""

from _launch import launch

launch("search", "run_search")
