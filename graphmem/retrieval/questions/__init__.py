"""Questions: a typed query, its exact execution, and a reader from English to it."""
