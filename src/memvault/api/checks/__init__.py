"""What `doctor` checks, one module for each kind of fault."""
