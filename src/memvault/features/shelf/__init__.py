"""Episodes: finished topics, shelved and recalled."""
