"""The types of message that are read, and what each says."""

from collections.abc import Iterator
from typing import Any

from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

TRANSFORMS = "tf2_msgs/msg/TFMessage"
DETECTIONS = "vision_msgs/msg/Detection3DArray"
# The first of these that a bag has gives the poses.
POSES = (
    "nav_msgs/msg/Odometry",
    "geometry_msgs/msg/PoseWithCovarianceStamped",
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
}


def known_types() -> Typestore:
    types = get_typestore(Stores.ROS2_HUMBLE)
    for name, fields in _VISION_FIELDS.items():
        types.register(get_types_from_msg(fields, f"vision_msgs/msg/{name}"))
    return types


def stamp_of(header: Any, received: int) -> int:
    """In microseconds. A message without a stamp has the time of its recording, which is in nanoseconds."""
    return int((header.stamp.sec * 10**9 + header.stamp.nanosec or received) + 500) // 1000


def detections_in(message: Any) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each one's frame, and its likeliest class as a sighting. One without a class says nothing."""
    for detection in message.detections:
        guesses = [(getattr(result, "hypothesis", result), result) for result in detection.results]
        if not guesses:
            continue
        best, result = max(guesses, key=lambda guess: guess[0].score)
        centre = detection.bbox.center.position
        # A detector without boxes gives the position with its hypothesis.
        centre = centre if centre.x or centre.y or centre.z else result.pose.pose.position
        sighting = {
            "category": str(best.class_id if hasattr(best, "class_id") else best.id),
            "position": [centre.x, centre.y, centre.z],
            "confidence": best.score or None,
            "track": getattr(detection, "id", None) or getattr(detection, "tracking_id", None) or None,
        }
        frame = (detection.header.frame_id or message.header.frame_id).lstrip("/")
        yield frame, {name: value for name, value in sighting.items() if value is not None}
