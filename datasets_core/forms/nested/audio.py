"""Encoded audio told from other bytes."""

from __future__ import annotations

import re

# How WAV, FLAC, Ogg, AIFF and MP3 files begin. An MP3 file starts with a tag or with a frame.
_SIGNATURE = re.compile(rb"RIFF....WAVE|fLaC[\0\x80]|OggS\0|FORM....AIF|ID3[\2-\4]\0|\xff[\xe3\xf3\xfb]", re.DOTALL)


def is_encoded(value: bytes) -> bool:
    return _SIGNATURE.match(value) is not None
