#!/usr/bin/env python3
"""What vault-init.sh runs once it has found a Python."""

from _launch import launch

launch("setup", "script_init")
