"""Poses and detections from ROS 2 bags, tables and JSON."""

import json
import math

import numpy as np
import pytest
from rosbags.rosbag2 import StoragePlugin, Writer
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
        kinds = {"/tf_static": TRANSFORMS, "/odom": POSES[0], "/objects": DETECTIONS}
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
