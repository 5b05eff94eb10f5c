"""Pictures of the explorer at both widths: `python -m tests.api.explorer.screenshots FOLDER [NAME…]`.

The manual has those called explorer, robot, cause and recall.
"""

import sys
import tempfile
from pathlib import Path

import graphmem
from tests.api.explorer.spaces import FILLERS, ZONES
from tests.api.explorer.viewer import DESKTOP, PHONE, Viewer
from tests.browser import launched
from tests.serving import serving

# By name: the space, the rest of the address, and what is then clicked.
SCENES = {
    "explorer": ("demo", {"cue": "How long was I in the kitchen last week?"}, None),
    "cause": ("demo", {"cue": "Why did the hall light come on?"}, None),
    "recall": ("demo", {"cue": "where are the keys?"}, ".result.note"),
    "oddity": ("demo", {}, "#unusual .oddity"),
    "robot": ("robot", {"cue": "What moved?"}, None),
    "overview": ("demo", {}, None),
    "growth": ("demo", {"view": "growth", "cue": "Where did I spend the most time?"}, None),
    "sensor": ("house", {"cue": "How cold did the attic get?"}, ".result.entity"),
    "thing": ("house", {"cue": "Where is the mug?"}, ".result.entity"),
    "missed": ("house", {}, ".oddity.missed"),
    "note": ("conversation", {"cue": "compass"}, ".result.note"),
    "run": ("run", {"cue": "collision"}, ".result.episode"),
    "map": ("robot", {"cue": "What moved?"}, ".pin.marked .core"),
    "year": ("year", {"since": "2025-01-01", "until": "2026-01-01"}, None),
}


def main(folder, *names):
    scenes = {name: SCENES[name] for name in names or SCENES}
    with (
        tempfile.TemporaryDirectory() as scratch,
        serving(Path(scratch, "m.db")) as url,
        launched() as browser,
    ):
        spaces = {name: graphmem.open(url, name, timezone=ZONES.get(name)) for name, _, _ in scenes.values()}
        for name, mem in spaces.items():
            with mem:
                FILLERS[name](mem)
        for size, suffix in ((DESKTOP, ""), (PHONE, "-phone")):
            see = Viewer(browser.new_page(viewport=size, device_scale_factor=1.5), url)
            for name, (space, query, target) in scenes.items():
                see.visit(spaces[space], **query)
                if target:
                    see.click(see(target).first)
                see("#asking .scroll").evaluate("list => list.scrollTo(0, 0)")
                see.page.mouse.move(0, 0)
                see.page.screenshot(path=Path(folder, f"{name}{suffix}.png"))


if __name__ == "__main__":
    main(*sys.argv[1:])
