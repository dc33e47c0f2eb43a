"""`init --demo`: a vault of made-up work, and the story that it tells."""
