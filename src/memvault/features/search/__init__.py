"""Lexical and semantic search."""
