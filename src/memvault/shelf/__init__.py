"""Episodes, the token ledger and transcript import."""
