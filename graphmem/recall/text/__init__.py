"""Recall by words and meaning. `views` keeps the corpora, and `ranking` searches them."""
