#!/usr/bin/env python3
"""Find ill-tagged facts and decisions, and list the hypotheses."""

from _launch import launch

launch("automations", "run_provenance")
