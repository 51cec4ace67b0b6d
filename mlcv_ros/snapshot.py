"""One cloud that is not part of a stream: a session of one frame, and a whole description."""

from __future__ import annotations

from mlcv_ros.errors import InputError
from mlcv_ros.ground.levelling import is_plainly_a_map
from mlcv_ros.guide.description import description
from mlcv_ros.language.english import sentence
from mlcv_ros.sensors.frame import Frame, Map, Photo
from mlcv_ros.sensors.too_close import marked_cloud
from mlcv_ros.session import Said, Session
from mlcv_ros.world.scene import Scene


def snapshot(session: Session, frame: Frame, as_map: bool) -> tuple[Scene, list[Said]]:
    """With no frame's name and no settings for a sensor, its shape may make it a map."""
    if isinstance(frame, Photo):
        return _of_photo(session, frame)
    frame = marked_cloud(frame)
    if not len(frame.sample.xyz):
        raise InputError("it holds no valid points")
    from_a_sensor = frame.frame_id or session.settings.describe_a_sensor
    as_map = as_map or (not from_a_sensor and is_plainly_a_map(frame))
    return _described(session, Map.of(frame) if as_map else frame)


def _of_photo(session: Session, photo: Photo) -> tuple[Scene, list[Said]]:
    if not session.pictures:
        raise InputError("a photo needs the picture models, which are switched off")
    described = _described(session, photo)
    if session.pictures.fault:
        raise InputError(f"a photo needs the picture models: {session.pictures.fault}")
    return described


def _described(session: Session, cloud: Frame | Map) -> tuple[Scene, list[Said]]:
    session.one_cloud = True
    update = session.see(lambda: cloud, 0.0)
    if not update.scene:
        assert update.error
        raise update.error
    speech = session.settings.speech
    parts = description(update.scene, session.settings)
    return update.scene, list(
        dict.fromkeys(Said(sentence(one, speech), one.kind, 0.0) for one in parts)
    )
