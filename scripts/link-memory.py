#!/usr/bin/env python3
"""Link related project memories: `memvault link`."""

from _launch import launch

launch("linking", "run_link")
