"""The rules of an investigation: stating a symptom, comparing rows, and finding a segment."""
