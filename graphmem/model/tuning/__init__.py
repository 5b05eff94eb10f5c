"""The groups that make up `Settings`, one a capability."""
