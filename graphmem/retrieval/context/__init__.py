"""Context: the profile, lessons, memories and messages that go into a prompt, within a budget."""
