#!/usr/bin/env python3
"""Update a session's CONTEXT.md one decision at a time, or merge it with what others wrote."""

from _launch import launch

launch("context_update", "script")
