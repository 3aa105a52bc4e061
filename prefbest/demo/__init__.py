"""`prefbest demo`: a small model-written collection, and two campaigns on it."""
