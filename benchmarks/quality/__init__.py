"""How well graphmem recalls and predicts on labelled public data: `python -m benchmarks.quality DATA`."""
