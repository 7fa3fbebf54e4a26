"""Gets a request answered, and pays once: cache, budget, scheduling and dry runs."""
