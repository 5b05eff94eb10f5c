"""Poses and detections from ROS 2 bags, tables and JSON."""

import json
import math
from contextlib import ExitStack

import numpy as np
import pytest
from rosbags.rosbag1 import Writer as Ros1Writer
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore
from typer.testing import CliRunner

import graphmem
from graphmem.cli import app
from graphmem.demo import robot
from graphmem.exchange.ingest.formats.ros.messages import DETECTIONS, POSES, TRANSFORMS, known_types
from tests.episodic.spatial.scenes import START

TYPES = known_types()
# Where the odometry's origin is on the map, and the camera on the robot.
ODOM, CAMERA = (3, -2, 0.7), (0.2, 0.1, -0.4)


def message(kind, *fields):
    return TYPES.types[kind.replace("/", "/msg/") if kind.count("/") == 1 else kind](*fields)


def header(time, frame):
    stamp = message("builtin_interfaces/Time", *divmod(round(time * 1000) * 10**6, 10**9))
    return message("std_msgs/Header", stamp, frame)


def pose(x, y, yaw, kinds=("Pose", "Point")):
    turn = message("geometry_msgs/Quaternion", 0, 0, math.sin(yaw / 2), math.cos(yaw / 2))
    return message(f"geometry_msgs/{kinds[0]}", message(f"geometry_msgs/{kinds[1]}", x, y, 0), turn)


def relative(origin, x, y, yaw=0):
    cos, sin, dx, dy = math.cos(origin[2]), math.sin(origin[2]), x - origin[0], y - origin[1]
    return cos * dx + sin * dy, cos * dy - sin * dx, yaw - origin[2]


def write_bag(path, observations, storage=StoragePlugin.MCAP, links=("odom", "camera")):
    """With odometry in its own frame, and detections in the camera's."""
    zero, unsure = message("geometry_msgs/Vector3", 0, 0, 0), np.zeros(36)
    still = message("geometry_msgs/TwistWithCovariance", message("geometry_msgs/Twist", zero, zero), unsure)

    def detection(seen, each):
        centre = pose(*relative(CAMERA, *relative(seen["pose"], *each["position"][:2])))
        guess = message("vision_msgs/ObjectHypothesis", each["category"], each["confidence"])
        results = [
            message(
                "vision_msgs/ObjectHypothesisWithPose",
                guess,
                message("geometry_msgs/PoseWithCovariance", centre, unsure),
            )
        ]
        return message(
            "vision_msgs/Detection3D",
            header(0, ""),
            results,
            message("vision_msgs/BoundingBox3D", centre, zero),
            "",
        )

    with Writer(path, version=9, storage_plugin=storage) as bag:
        kinds = {"/tf_static": TRANSFORMS[0], "/odom": POSES[0], "/objects": DETECTIONS[0]}
        topics = {topic: bag.add_connection(topic, kind, typestore=TYPES) for topic, kind in kinds.items()}

        def write(topic, time, *fields):
            bag.write(
                topics[topic],
                round(time * 1e9),
                TYPES.serialize_cdr(message(kinds[topic], *fields), kinds[topic]),
            )

        fixed = [
            message(
                "geometry_msgs/TransformStamped",
                header(0, parent),
                child,
                pose(*at, ("Transform", "Vector3")),
            )
            for parent, child, at in (("map", "odom", ODOM), ("base_link", "camera", CAMERA))
            if child in links
        ]
        write("/tf_static", observations[0]["time"], fixed)
        for seen in observations:
            time, own = seen["time"], pose(*relative(ODOM, *seen["pose"]))
            write(
                "/odom",
                time,
                header(time, "odom"),
                "base_link",
                message("geometry_msgs/PoseWithCovariance", own, unsure),
                still,
            )
            write(
                "/objects", time, header(time, "camera"), [detection(seen, each) for each in seen["entities"]]
            )
    return path


def planned(mem):
    return {each.label: pytest.approx(each.position[:2], abs=0.002) for each in mem.instances()}


def refusal(*arguments):
    error = CliRunner().invoke(app, ["ingest", *map(str, arguments), "--store", ":memory:"]).exception
    assert isinstance(error, graphmem.InvalidInput)
    return str(error)


@pytest.mark.parametrize("store", ["sqlite"], indirect=True)
@pytest.mark.parametrize("storage", StoragePlugin)
def test_a_bag_gives_the_instances_of_its_json(open_space, cli, tmp_path, storage):
    observations = robot.patrol(robot.MORNING, START) + robot.patrol(robot.AFTERNOON, START + 9000)
    (tmp_path / "run.jsonl").write_text("\n".join(map(json.dumps, observations)))
    bag, from_json, from_bag = write_bag(tmp_path / "bag", observations, storage), open_space(), open_space()
    bag = next(bag.glob("*.mcap"), bag)
    (reading,) = cli(from_bag, "ingest", bag, "--dry-run")["files"]
    assert reading["columns"] == {"pose": ["/odom"], "entities": ["/objects"], "transforms": ["/tf_static"]}
    cli(from_json, "ingest", tmp_path / "run.jsonl")
    assert cli(from_bag, "ingest", bag, "--view", "4,2")["observed"] == len(observations)
    assert len(from_json.instances()) == 7
    assert {each.label: each.position[:2] for each in from_bag.instances()} == planned(from_json)
    assert cli(from_bag, "ingest", bag, "--view", "4,2")["observed"] == 0


@pytest.mark.parametrize("store", ["sqlite"], indirect=True)
def test_a_bag_of_a_real_run_gives_the_instances_of_its_json(open_space, cli, tmp_path, data):
    log = data / "space/arena/mrclam6_robot3/observations.jsonl"
    observations = [{"entities": []} | json.loads(line) for line in log.read_bytes().splitlines()]
    from_json, from_bag = open_space(), open_space()
    cli(from_json, "ingest", log)
    cli(from_bag, "ingest", write_bag(tmp_path / "bag", observations), "--view", "7,1.1")
    assert len(from_json.instances("pillar")) == 15
    assert {each.label: each.position[:2] for each in from_bag.instances()} == planned(from_json)


def test_a_missing_transform_and_a_broken_bag_are_named(tmp_path):
    observations = robot.patrol(robot.MORNING, START)[60:90]
    assert "'camera' to 'map' is missing" in refusal(write_bag(tmp_path / "a", observations, links=["odom"]))
    assert "--frame odom" in refusal(write_bag(tmp_path / "b", observations, links=["camera"]))
    (tmp_path / "c.mcap").write_text("no bag")
    assert "can't be read as a ROS 2 bag" in refusal(tmp_path / "c.mcap")


def test_columns_map_to_a_pose_and_a_position(mem, cli, tmp_path):
    rows = [f"{START + n},0,0,0.5,{seen}" for n in range(3) for seen in ("chair,2,1", "chair,2,1.3")]
    (tmp_path / "run.csv").write_text(
        "\n".join(["time,x,y,theta,class,ox,oy", *rows, f"{START + 9},1,0,0,,,"])
    )
    maps = [
        "--map",
        "pose=x,y,theta",
        "--map",
        "position=ox",
        "--map",
        "position=oy",
        "--map",
        "category=class",
    ]
    assert cli(mem, "ingest", tmp_path / "run.csv", *maps)["observed"] == 4
    assert [(each.position, each.seen_from) for each in mem.instances()] == [
        ([2, 1], [0, 0, 0.5]),
        ([2, 1.3], [0, 0, 0.5]),
    ]


def test_a_column_that_is_only_called_pose_is_left_alone(mem, cli, tmp_path):
    (tmp_path / "log.csv").write_text(f"time,entity,pose,position\n{START},Ann,sitting,left")
    assert cli(mem, "ingest", tmp_path / "log.csv")["files"][0]["columns"].keys() == {"time", "entities"}


def write_rows(path, rows):
    """`rows` are (topic, when it was recorded, message)."""
    topics = {}
    with Writer(path, version=9, storage_plugin=StoragePlugin.MCAP) as bag:
        for topic, time, each in sorted(rows, key=lambda row: row[1]):
            topics[topic] = topics.get(topic) or bag.add_connection(topic, each.__msgtype__, typestore=TYPES)
            bag.write(topics[topic], round(time * 1e9), TYPES.serialize_cdr(each, each.__msgtype__))
    return path


def tf(time, parent, child, x=0, topic="/tf"):
    link = message(
        "geometry_msgs/TransformStamped", header(time, parent), child, pose(x, 0, 0, ("Transform", "Vector3"))
    )
    return topic, time, message(TRANSFORMS[0], [link])


def stamped(time, x):
    return message(POSES[2], header(time, "map"), pose(x, 0, 0))


def mug(time, frame, x, topic="/objects"):
    unsure = message("geometry_msgs/PoseWithCovariance", pose(0, 0, 0), np.zeros(36))
    guess = message(
        "vision_msgs/ObjectHypothesisWithPose", message("vision_msgs/ObjectHypothesis", "mug", 0.9), unsure
    )
    box = message("vision_msgs/BoundingBox3D", pose(x, 0, 0), message("geometry_msgs/Vector3", 0, 0, 0))
    seen = message("vision_msgs/Detection3D", header(time, frame), [guess], box, "")
    return topic, time, message(DETECTIONS[0], header(time, frame), [seen])


@pytest.fixture
def ingested(tmp_path):
    """Loads files into a new store, and gives its memory."""
    with ExitStack() as stack:

        def load(*arguments):
            store = str(tmp_path / f"{len(list(tmp_path.iterdir()))}.db")
            done = CliRunner().invoke(
                app, ["ingest", *map(str, arguments), "--store", store], catch_exceptions=False
            )
            assert done.exit_code == 0
            return stack.enter_context(graphmem.open(store))

        yield load


def xs(mem):
    return [round(each.position[0], 1) for each in mem.instances()]


SECONDS = range(START, START + 12)


def test_each_robot_keeps_its_own_tf(ingested, tmp_path):
    rows = [
        row
        for time in SECONDS
        for name, x in (("/a", 0), ("/b", 10))
        for row in (
            tf(time, "map", "base_link", x, f"{name}/tf"),
            mug(time, "base_link", 1, f"{name}/objects"),
        )
    ]
    bag = write_rows(tmp_path / "bag", rows)
    both = ingested(bag, "--view", "3,1")
    assert (xs(both), both.frame("b").entities[0].label) == ([1, 11], "mug 2")
    assert xs(ingested(bag, "--map", "entities=/b/objects")) == [11]


def test_a_parked_robots_last_pose_holds_and_a_frame_may_change_its_parent(ingested, tmp_path):
    unsure = message("geometry_msgs/PoseWithCovariance", pose(2, 0, 0), np.zeros(36))
    rows = [("/amcl_pose", time, message(POSES[1], header(time, "map"), unsure)) for time in SECONDS[:2]]
    for time in SECONDS:
        rows += [
            tf(time, *(("map", "hand", 3) if time < START + 6 else ("base_link", "hand", 1))),
            mug(time, "hand", 1),
        ]
    (found,) = ingested(write_rows(tmp_path / "bag", rows)).instances()
    assert (found.position[0], found.last_seen.timestamp()) == (4, SECONDS[-1])


def test_the_parts_of_a_bag_are_read_together_without_its_metadata(ingested, tmp_path):
    (folder := tmp_path / "killed").mkdir()
    for name, times in (("2", SECONDS[:6]), ("10", SECONDS[6:])):
        rows = [row for time in times for row in (tf(time, "map", "base_link"), mug(time, "camera", 1))]
        rows += [tf(START, "base_link", "camera", 0.5, "/tf_static")] * (name == "2")
        next(write_rows(tmp_path / name, rows).glob("*.mcap")).rename(folder / f"run_{name}.mcap")
    (found,) = ingested(folder).instances()
    assert (found.position[0], found.last_seen.timestamp()) == (1.5, SECONDS[-1])


def test_simulated_time_takes_the_date_of_the_recording(ingested, tmp_path):
    def began(name, recorded, *options):
        bag = write_rows(tmp_path / name, [("/pose", recorded + n, stamped(n, n)) for n in range(1, 4)])
        return f"{ingested(bag, '--timezone', 'UTC', *options).timeline()[-1].time:%F %T}"

    assert began("a", START) == "2025-06-15 15:06:41"
    assert began("b", 0, "--start", "2026-02-02T08:00") == "2026-02-02 08:00:00"
    assert began("rosbag2_2024_03_01-10_20_30", 0) == "2024-03-01 10:20:30"


def test_a_ros_1_bag_is_read(ingested, tmp_path):
    types, each = get_typestore(Stores.ROS1_NOETIC), stamped(START, 7)
    each.header = types.types["std_msgs/msg/Header"](0, each.header.stamp, "/map")
    with Ros1Writer(tmp_path / "run.bag") as bag:
        bag.write(
            bag.add_connection("/pose", POSES[2], typestore=types),
            START * 10**9,
            types.serialize_ros1(each, POSES[2]),
        )
    assert [step.pose for step in ingested(tmp_path / "run.bag").timeline()] == [[7, 0, 0]]


@pytest.mark.parametrize("told_by", ["jump", "path"])
def test_a_bags_later_corrections_hold_for_its_past(ingested, tmp_path, told_by):
    """It drives 10 m out and back, and its odometry drifts by a tenth of the way."""
    true = {START + n: 10 - abs(10 - n) if n < 20 else 0 for n in range(30)}
    rows = []
    for time, x in true.items():
        drift, is_closed = min(time - START, 20) / 10, told_by == "jump" and time > START + 24
        rows += [tf(time, "map", "odom", -2 * is_closed), tf(time, "odom", "base_link", x + drift)]
        rows += [mug(time, "base_link", 5 - x)] * (x < 3)
    if told_by == "path":
        path = message("nav_msgs/Path", header(START + 30, "map"), [stamped(*each) for each in true.items()])
        plan = message("nav_msgs/Path", header(START + 30, "map"), [stamped(time, 99) for time in true])
        rows += [("/slam/path", START + 30, path), ("/plan", START + 30, plan)]
    mem = ingested(write_rows(tmp_path / "bag", rows))
    assert (xs(mem), max(step.pose[0] for step in mem.timeline())) == ([5], pytest.approx(10, abs=0.11))


def test_a_tum_trajectory_gives_poses(ingested, tmp_path):
    (path := tmp_path / "run.txt").write_text(
        "# time x y z\n0.5 1 2 0 0 0 0.7071 0.7071\n1.5 3 2 0 -0.5 0.5 -0.5 0.5\n"
    )
    assert "--start" in refusal(path)
    poses = [step.pose for step in ingested(path, "--start", "2026-02-02T08:00").timeline()]
    assert poses == [pytest.approx([3, 2, 0]), pytest.approx([1, 2, math.pi / 2], abs=1e-4)]
