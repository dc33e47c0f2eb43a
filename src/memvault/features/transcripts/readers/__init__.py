"""One reader for each transcript format. Each streams, and gives only what was said."""
