"""Words, dates, safe names and token counts. No I/O."""
