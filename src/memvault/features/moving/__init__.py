"""Moving in and out: `adopt` reads the memory of other tools, and `export` writes what stands."""
