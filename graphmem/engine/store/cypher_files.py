"""Where the Cypher files are: inside the installed package, or beside it in a checkout."""

from pathlib import Path


def cypher_folder() -> Path:
    package = Path(__file__).parents[2]
    return package / "cypher" if (package / "cypher").is_dir() else package.parent / "cypher"
