"""The types of message that are read, and what each says."""

from collections.abc import Iterator
from typing import Any

from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

TRANSFORMS = ("tf2_msgs/msg/TFMessage", "tf/msg/tfMessage")
DETECTIONS = ("vision_msgs/msg/Detection3DArray", "vision_msgs/msg/Detection2DArray")
PATH = "nav_msgs/msg/Path"
# A localiser such as AMCL sends these only while the robot moves.
LOCALISED = "geometry_msgs/msg/PoseWithCovarianceStamped"
# The first of these that a bag has gives the poses.
POSES = (
    "nav_msgs/msg/Odometry",
    LOCALISED,
    "geometry_msgs/msg/PoseStamped",
)

# Bags from before ROS 2 Iron don't carry their definitions, and `rosbags` lacks these.
_VISION_FIELDS = {
    "ObjectHypothesis": "string class_id\nfloat64 score",
    "ObjectHypothesisWithPose": "ObjectHypothesis hypothesis\ngeometry_msgs/PoseWithCovariance pose",
    "BoundingBox3D": "geometry_msgs/Pose center\ngeometry_msgs/Vector3 size",
    "Detection3D": "std_msgs/Header header\nObjectHypothesisWithPose[] results\n"
    "BoundingBox3D bbox\nstring id",
    "Detection3DArray": "std_msgs/Header header\nDetection3D[] detections",
    "Point2D": "float64 x\nfloat64 y",
    "Pose2D": "Point2D position\nfloat64 theta",
    "BoundingBox2D": "Pose2D center\nfloat64 size_x\nfloat64 size_y",
    "Detection2D": "std_msgs/Header header\nObjectHypothesisWithPose[] results\n"
    "BoundingBox2D bbox\nstring id",
    "Detection2DArray": "std_msgs/Header header\nDetection2D[] detections",
}


def known_types() -> Typestore:
    types = get_typestore(Stores.ROS2_HUMBLE)
    for name, fields in _VISION_FIELDS.items():
        types.register(get_types_from_msg(fields, f"vision_msgs/msg/{name}"))
    return types


def detections_in(message: Any) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each detection's frame, and its likeliest class as a sighting. One without a class is skipped."""
    for detection in message.detections:
        guesses = [(getattr(result, "hypothesis", result), result) for result in detection.results]
        if not guesses:
            continue
        best, result = max(guesses, key=lambda guess: guess[0].score)
        is_flat = hasattr(detection.bbox, "size_x")
        # A detector without boxes in space may give the position with its hypothesis.
        points = (
            [result.pose.pose.position]
            if is_flat
            else [detection.bbox.center.position, result.pose.pose.position]
        )
        position = next(
            ([at.x, at.y, at.z] for at in points if at.x or at.y or at.z), None if is_flat else [0.0] * 3
        )
        sighting = {
            "category": str(best.class_id if hasattr(best, "class_id") else best.id),
            "position": position,
            "confidence": best.score or None,
            "track": getattr(detection, "id", None) or getattr(detection, "tracking_id", None) or None,
        }
        frame = (detection.header.frame_id or message.header.frame_id).lstrip("/")
        yield frame, {name: value for name, value in sighting.items() if value is not None}
