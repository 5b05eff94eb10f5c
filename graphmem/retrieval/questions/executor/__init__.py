"""The executor: a `Query` to its exact answer."""
