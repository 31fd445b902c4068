"""Ordinary JPEG files go through another decoder than Pillow. No file may tell the two apart."""

import io

import numpy as np
import pytest
from PIL import Image

import datasets_core as dc
from datasets_core.formats.codecs import image

PIXELS = np.random.default_rng(0).integers(0, 256, (33, 41, 3), np.uint8)


def jpeg(mode="RGB", format="JPEG", **options):
    Image.fromarray(PIXELS).convert(mode).save(buffer := io.BytesIO(), format, **options)
    return buffer.getvalue()


def turned():
    exif = Image.Exif()
    exif[274] = 6
    return jpeg(exif=exif)


def by_pillow(path):
    try:
        with Image.open(path) as picture:
            return np.array(picture.convert("RGB")).tolist()
    except OSError:
        return None


def by_us(path):
    try:
        return image.decode(str(path)).tolist()
    except dc.DamagedFileError:
        return None


SORTS = {
    **{f"subsampling {number}": jpeg(subsampling=number) for number in range(3)},
    "grey": jpeg("L"),
    "CMYK": jpeg("CMYK"),
    "progressive": jpeg(progressive=True),
    "turned by EXIF": turned(),
    "with a second image": jpeg(format="MPO", save_all=True, append_images=[Image.new("RGB", (8, 8))]),
    "with bytes after its end": jpeg() + b"more",
    "with a long header": jpeg(icc_profile=bytes(100_000)),
    "a PNG file": jpeg(format="PNG"),
}


@pytest.mark.parametrize("sort", SORTS)
def test_the_pixels_are_pillows(sort, tmp_path):
    (path := tmp_path / "a.jpg").write_bytes(SORTS[sort])
    assert by_us(path) == by_pillow(path) is not None
    with Image.open(path) as picture:
        assert image.header_of(str(path)) == (picture.format.replace("MPO", "JPEG"), picture.mode, 33, 41)


@pytest.mark.parametrize("sort", ["subsampling 2", "progressive"])
def test_a_damaged_file_gives_what_pillow_gives_or_is_refused_as_there(sort, tmp_path):
    content, path, refused = SORTS[sort], tmp_path / "a.jpg", []
    for place in range(0, len(content), 13):
        for damaged in (content[:place], content[:place] + b"\xff" + content[place + 1 :]):
            path.write_bytes(damaged)
            wanted = by_pillow(path)
            assert by_us(path) == wanted, place
            refused.append(wanted is None)
    assert any(refused) and not all(refused)


def test_the_limit_on_pixels_holds(tmp_path, monkeypatch):
    (path := tmp_path / "a.jpg").write_bytes(jpeg())
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 100)
    with pytest.raises(dc.DamagedFileError, match="limit of 100 pixels"):
        image.decode(str(path))


def test_photographs_have_pillows_pixels_without_its_decoder(flowers, monkeypatch):
    paths = sorted(flowers.rglob("*.jpg"))[::25]
    wanted = [np.array(Image.open(path).convert("RGB")) for path in paths]
    monkeypatch.delattr(Image, "open")
    assert wanted and all(map(np.array_equal, (image.decode(str(path)) for path in paths), wanted))
