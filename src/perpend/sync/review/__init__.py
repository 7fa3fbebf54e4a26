"""A person's review of one output: what the review page and `Engine.review` work on."""
