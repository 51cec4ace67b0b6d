"""ROS 1 and ROS 2 bags, read without ROS."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from rosbags.highlevel import AnyReader
from rosbags.typesys import Stores, get_typestore

from mlcv_ros.cloud import messages
from mlcv_ros.cloud.cloud import Cloud
from mlcv_ros.cloud.depth import Intrinsics
from mlcv_ros.cloud.files import refuse_empty
from mlcv_ros.cloud.transforms import TransformTree
from mlcv_ros.errors import InputError, reading

SUFFIXES = (".bag", ".db3", ".mcap")
_CLOUD, _IMAGE, _INFO = (f"sensor_msgs/msg/{n}" for n in ("PointCloud2", "Image", "CameraInfo"))
_LOOK_AHEAD_NS = 100_000_000  # a frame's pose and colour image may be recorded just after it
_MOST_WAITING = 8


def bag_frames(
    path: Path, tree: TransformTree, topic: str | None, intrinsics: Intrinsics | None
) -> Iterator[Callable[[], Cloud]]:
    """A decoder for each frame, so that a bad frame does not end the bag. Feeds `tree`."""
    with _opened(path) as bag:
        topic = _main_topic(bag, topic)
        source = (
            _DepthSource(bag, topic, intrinsics) if bag.topics[topic].msgtype == _IMAGE else None
        )
        wanted = {topic, "/tf", "/tf_static", source and source.colour_topic}
        waiting: deque[tuple[int, Any]] = deque()
        recorded = 0  # when the message in hand arrived
        tree.clock = lambda: recorded * 1e-9

        def release() -> Callable[[], Cloud]:
            nonlocal recorded
            recorded, message = waiting.popleft()
            if messages.seconds(message.header) == 0:
                message.header.stamp.sec, message.header.stamp.nanosec = divmod(recorded, 10**9)
            return source.decoder(message) if source else partial(messages.decode_cloud, message)

        for link, time, raw in bag.messages([c for c in bag.connections if c.topic in wanted]):
            while waiting and (
                time - waiting[0][0] > _LOOK_AHEAD_NS or len(waiting) > _MOST_WAITING
            ):
                yield release()
            message, recorded = bag.deserialize(raw, link.msgtype), time
            if link.topic == topic:
                waiting.append((time, message))
            elif link.topic in ("/tf", "/tf_static"):
                messages.add_transforms(tree, message, static=link.topic == "/tf_static")
            elif source:
                source.colours.append(message)
        while waiting:
            yield release()


def count_bag_frames(path: Path, topic: str | None) -> int:
    with _opened(path) as bag:
        return bag.topics[_main_topic(bag, topic)].msgcount


@contextmanager
def _opened(path: Path) -> Iterator[AnyReader]:
    types = get_typestore(Stores.ROS2_HUMBLE)
    with reading("bag"), ExitStack() as stack:
        refuse_empty(path)
        if path.is_file() and path.suffix not in SUFFIXES:
            # rosbags tells the formats apart by a lower-case suffix.
            alias = Path(stack.enter_context(TemporaryDirectory())) / path.name.lower()
            alias.symlink_to(path.resolve())
            path = alias
        yield stack.enter_context(AnyReader([path], default_typestore=types))


def _first_messages(bag: AnyReader, kind: str) -> dict[str, Any]:
    return {
        topic: bag.deserialize(next(bag.messages(info.connections))[2], kind)
        for topic, info in bag.topics.items()
        if info.msgtype == kind and info.msgcount
    }


def _main_topic(bag: AnyReader, asked: str | None) -> str:
    clouds = [name for name, info in bag.topics.items() if info.msgtype == _CLOUD and info.msgcount]
    images = _first_messages(bag, _IMAGE)
    depths = [name for name, image in images.items() if image.encoding in messages.DEPTH_ENCODINGS]
    if not clouds + depths:
        raise InputError("the bag holds no PointCloud2 and no depth image")
    if asked:
        for name in clouds + depths:
            if name.lstrip("/") == asked.lstrip("/"):
                return name
        raise InputError(f"no clouds on {asked}; --topic may be {', '.join(clouds + depths)}")
    if len(choices := clouds or depths) > 1:
        raise InputError(f"choose one of {', '.join(choices)} with --topic")
    return choices[0]


class _DepthSource:
    """Finds the calibration and the colour images that go with a depth topic."""

    def __init__(self, bag: AnyReader, topic: str, intrinsics: Intrinsics | None) -> None:
        infos, images = _first_messages(bag, _INFO), _first_messages(bag, _IMAGE)

        def calibration(image_topic: str) -> Intrinsics | None:
            parts = set(enumerate(image_topic.split("/")))
            name = max(infos, key=lambda n: len(parts & set(enumerate(n.split("/")))), default=None)
            return messages.decode_intrinsics(infos[name], images[topic]) if name else None

        own = calibration(topic)
        if not (chosen := intrinsics or own):
            raise InputError(f"no CameraInfo for {topic}; give --intrinsics FX,FY,CX,CY")
        self._intrinsics = chosen
        # Colour from another lens would paint each object with its neighbour.
        registered = (
            name
            for name, image in images.items()
            if image.encoding in messages.COLOUR_ENCODINGS and calibration(name) == own
        )
        self.colour_topic = next(registered, None)
        self.colours: deque[Any] = deque(maxlen=2 * _MOST_WAITING)

    def decoder(self, depth: Any) -> Callable[[], Cloud]:
        stamp = messages.seconds(depth.header)
        colour = min(
            self.colours, key=lambda c: abs(messages.seconds(c.header) - stamp), default=None
        )
        return partial(messages.decode_depth, depth, self._intrinsics, colour)
