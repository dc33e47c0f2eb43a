#!/usr/bin/env python3
"""Write the Reflection for a project's folder of logs."""

from _launch import launch

launch("automations", "run_reflect_script")
