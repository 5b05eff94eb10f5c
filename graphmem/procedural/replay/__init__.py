"""Experience replay: storing agents' experiences, and sampling them by priority."""
