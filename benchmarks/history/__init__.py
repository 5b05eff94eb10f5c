"""Years of a home's readings: how fast they load, how much they take, and how soon they answer."""
