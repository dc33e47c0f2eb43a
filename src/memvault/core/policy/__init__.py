"""What may not be stored or shown: secrets, the rules of POLICY.md, and purged text."""
