"""What a kept space holds from format 3 on. Whatever is newly stored gets a few lines in each function."""

from datetime import timedelta

from tests.households import at
from tests.promises.since_format_2 import ingest_log

SAFE_LOG = f"time,sensor,value\n{at(days=50):%FT%T},Keypad,4711\n"
FORGOTTEN = {"id": "code", "time": at(days=50), "stream": "safe", "text": "The code is 4711"}


def fill(mem, store):
    mem.observe(**FORGOTTEN)
    mem.forget(note="code")
    # A row's tombstone, paced repeats, an inherited place and a section with tags.
    ingest_log(store, mem.name, SAFE_LOG)
    mem.forget(entity="Keypad")
    mem.observe(time=at(days=51), stream="shed", location="Shed")
    pump = {"label": "Pump", "state": "on"}
    mem.observe_many(
        {"time": at(n, days=51), "stream": "shed", "entities": ["Rake", pump]} for n in range(1, 9)
    )
    # A unit, a state class, and the sums of thinned readings.
    rain = {"label": "Rain", "unit": "mm", "state_class": "amount"}
    mem.observe_many(
        {"time": at(10 * n, days=-9), "stream": "roof", "entities": [rain | {"state": n}]} for n in range(9)
    )
    mem.maintain(thin_after_days=1, now=at(days=-5))
    mem.remember_document("---\ntags: [garden]\n---\nOil the rake.", name="shed.md")
    mem.observe(id="tastes", time=at(days=51), stream="chat", actor="Bo", text="I likes jazz. I likes folk.")
    mem.facts.declare("works_at", single_valued=False)
    pip = {"event_type": "tool_call", "tool_name": "bash", "content": {"command": "pip install arrow"}}
    mem.reflect("Add a parser", [pip, {"role": "user", "content": "Never use pip."}], time=at(days=51))
    _fill_yard(mem)
    with mem.buffered() as writer:
        # So many episodes that the graph's index is saved.
        for n in range(16):
            writer.observe(time=at(10 * n, days=53), stream="queue", location=("Shed", "Porch")[n % 2])
            writer.flush()


def _fill_yard(mem):
    """A walker, a second name, a box without a position, a caption's pose, a move and a corridor."""

    def look(second, *seen, **more):
        frame = {
            "time": at(0, second, days=52),
            "stream": "yard",
            "pose": [100, 0, 0],
            "entities": list(seen),
        }
        return frame | {"view": {"polygon": [[100, -5], [107, -5], [107, 5], [100, 5]]}} | more

    frames = [look(n / 10, {"category": "hen", "position": [103, n * 0.2 - 4]}) for n in range(30)]
    for start, name, x in ((10, "sofa", 102), (20, "couch", 102), (200, "sofa", 105)):
        frames += [look(start + n, {"category": name, "position": [x, 0]}) for n in range(10)]
    frames.append(look(220, {"category": "kite"}, text="A kite flies by", id="kite"))
    frames += [look(230 + n, pose=[100, -n / 2, 0], view=None) for n in range(24)]
    mem.observe_many(frames)
    # Causes of each origin, and a routine with a name.
    mem.observe_many(mornings())
    mem.observe(time=at(days=62), stream="yard", events=["gate opens"], caused_by="bell-9")
    mem.learn()
    mem.name_routine(next(each for each in mem.routines() if "bell pressed" in each.steps), "delivery")


def mornings():
    for day in range(10):
        pressed = at(day**2 % 7 * 9, day**3 % 59, days=52 + day)
        yield {"id": f"bell-{day}", "time": pressed, "stream": "yard", "events": ["bell pressed"]}
        yield {"time": pressed + timedelta(seconds=0.4), "stream": "yard", "events": ["chime rings"]}
        yield {
            "time": pressed + timedelta(seconds=30 + 9 * day),
            "stream": "yard",
            "events": ["parcel taken"],
        }


def contents(mem):
    return {"rain": mem.measure("Rain", every="hour"), "yard": mem.instances("couch") + mem.instances("kite")}


def assert_usable(mem):
    """Last, since it changes what `contents` gives."""
    assert mem.observe(**FORGOTTEN).duplicate
    assert [mem.why(event).origin for event in ("chime rings", "gate opens")] == ["inferred", "recorded"]
    assert len(mem.spans(event="delivery")) == 10
    turned = [{"time": at(0, second, days=52), "pose": [100, 50, 0]} for second in (0, 220)]
    mem.correct_poses(turned, "yard")
    assert ([sofa.position for sofa in mem.instances("sofa")], mem.notes.get("kite").pose) == (
        [[105, 50]],
        [100, 50, 0],
    )
    mem.forget(note="tastes")
    assert mem.facts.match("Bo", "likes") == []
    assert (
        "Never use pip" in mem.context(pending_call={"name": "bash", "input": {"command": "pip list"}}).text
    )
