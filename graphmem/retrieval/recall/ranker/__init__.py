"""The text ranker: scores a corpus by words, actors, dates, meaning, neighbouring turns and shared names."""
