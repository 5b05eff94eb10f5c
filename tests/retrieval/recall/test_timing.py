import pytest


@pytest.mark.parametrize(
    ("cue", "days"),
    [
        ("running between 10 and 14 July", range(10, 15)),
        ("running from 2026-07-10 to 2026-07-14", range(10, 15)),
        ("running before 6 July", range(1, 6)),
        ("running after July twenty-third", range(24, 29)),
    ],
)
def test_a_range_finds_its_own_days(mem, cue, days):
    mem.remember_many(
        [{"id": str(day), "text": "Went running", "time": f"2026-07-{day:02}T12:00"} for day in range(1, 29)]
    )
    assert {int(note.id) for note in mem.recall(cue, now="2026-08-01", k=5).notes} == set(days)


def test_a_morning_is_not_an_evening(mem):
    for hour in ("08", "20"):
        mem.observe(id=hour, time=f"2026-03-02T{hour}:00", entities=["Kettle"], text="Made some tea")
        mem.freeze()
    for part, hour in (("morning", 8), ("evening", 20)):
        found = mem.recall(f"tea from the kettle yesterday {part}", now="2026-03-03T12:00")
        assert (found.notes[0].time.hour, found.episodes[0].start_time.hour) == (hour, hour)


def test_last_and_first_order_episodes_by_time(mem):
    # The episode with nothing but the fridge has the most activation.
    for day, others in enumerate([["Cup", "Pan"], ["Cup"], [], ["Cup", "Pan", "Pot"]], start=1):
        mem.observe(time=f"2026-03-0{day}T08:00", location="Kitchen", entities=["Fridge", *others])
        mem.freeze()
    mem.observe(time="2026-03-05T08:00", location="Kitchen", entities=["Cup"])
    mem.freeze()

    def days(cue):
        return [episode.start_time.day for episode in mem.recall(cue, k=4).episodes]

    assert days("when was the fridge last used?") == [4, 3, 2, 1]
    assert days("when was the fridge first used?") == [1, 2, 3, 4]
