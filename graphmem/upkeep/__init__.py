"""What cuts across the capabilities: forgetting, merging, erasing, checking and refreshing."""
