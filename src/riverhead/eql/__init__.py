"""The query language: text -> a checked tree."""
