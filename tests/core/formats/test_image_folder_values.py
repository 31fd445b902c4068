"""Images of more than 8 bits, and turned ones. `make floors` runs these on the oldest Pillow too."""

import numpy as np
import pytest
from PIL import Image

import datasets_core as dc
import stubs

pytestmark = pytest.mark.filterwarnings("ignore::datasets_core.TwinWarning")

#: For each sort of file: the type, the least value, and the width of a class's values.
DEEP = {
    "float.tif": ("float32", 0.0, 0.5),
    "dim.png": ("uint16", 0, 100),
    "negative.tif": ("int32", -200_000, 70_000),
    "big-endian.tif": (">u2", 1000, 500),
}


def fill(folder, name, dtype, low, width, count=20):
    folder.mkdir(parents=True, exist_ok=True)
    for number in range(count):
        values = low + width * np.random.default_rng([number, *folder.name.encode()]).random((8, 10))
        Image.fromarray(values.astype(dtype)).save(folder / f"{number}-{name}")


def read(folder):
    """The modes and the values of a folder's images."""
    modes, values = set(), []
    for file in sorted(folder.iterdir()):
        with Image.open(file) as picture:
            modes.add(picture.mode)
            values.append(np.array(picture, float))
    return modes, np.array(values)


def assert_alike(real, twin):
    (real_modes, real_values), (modes, values) = read(real), read(twin)
    assert modes == real_modes and abs(values.mean() - real_values.mean()) < real_values.std()
    assert 0.5 < values.std() / real_values.std() < 2


@pytest.mark.parametrize(("name", "decode"), [*((name, True) for name in DEEP), ("negative.tif", False)])
def test_a_twin_has_the_mode_and_the_values_of_deep_pictures(tmp_path, name, decode):
    dtype, low, width = DEEP[name]
    fill(tmp_path / "real/dark", name, dtype, low, width)
    fill(tmp_path / "real/light", name, dtype, low + width, width)
    contract = dc.Contract.record(tmp_path / "real", decode=decode)
    twin = stubs.write_files(contract, tmp_path / "twin", size=20)
    for each in ("dark", "light"):
        assert_alike(tmp_path / "real" / each, twin / each)
    assert contract.differences(twin) == [] == contract.differences(tmp_path / "real")

    fill(tmp_path / "real/light", name, dtype, low + 20 * width, width)
    assert contract.differences(tmp_path / "real")


@pytest.mark.parametrize("name", ["float.tif", "dim.png", "negative.tif"])
def test_deep_pictures_keep_their_values_beside_pictures_of_8_bits(tmp_path, name):
    fill(tmp_path / "real/deep", name, *DEEP[name])
    fill(tmp_path / "real/plain", "a.png", "uint8", 0, 255)
    twin = stubs.write_files(tmp_path / "real", tmp_path / "twin", size=20)
    for each in ("deep", "plain"):
        assert_alike(tmp_path / "real" / each, twin / each)


@pytest.mark.parametrize(
    ("name", "options"), [("float.tif", {}), ("negative.tif", {}), ("dim.png", {"dtype": "uint16"})]
)
def test_from_path_gives_the_stored_values(tmp_path, name, options):
    fill(tmp_path, name, *DEEP[name], count=1)
    ((image,),) = dc.from_path(tmp_path, **options)
    assert image.dtype == DEEP[name][0] and np.array_equal(image, read(tmp_path)[1][0][..., None])


def test_values_are_scaled_from_a_stated_range_and_never_wrapped(tmp_path):
    Image.fromarray(np.array([[-1, 0], [2048, 4096]], "int32")).save(tmp_path / "a.tif")
    ((image,),) = dc.from_path(tmp_path, value_range=(0, 4096))
    assert image[..., 0].tolist() == [[0, 0], [128, 255]]
    with pytest.raises(dc.DamagedFileError, match="a.tif has values that uint16 cannot hold"):
        list(dc.from_path(tmp_path, dtype="uint16"))


@pytest.mark.parametrize("decode", [True, False])
@pytest.mark.parametrize("mode", ["RGB", "L"])
def test_a_turned_tiff_is_recorded_at_the_size_that_it_decodes_to(tmp_path, mode, decode):
    random, turned = np.random.default_rng(0), Image.Exif()
    turned[0x0112] = 6
    (real := tmp_path / "real").mkdir()
    for number in range(12):
        picture = Image.fromarray(random.integers(0, 255, (8, 12, 3), "uint8")).convert(mode)
        picture.save(real / f"{number:02}.tif", exif=turned)
    *_, (last,) = dc.from_path(real)
    assert np.array_equal(last, np.rot90(picture.convert("RGB"), -1))
    contract = dc.Contract.record(real, decode=decode)
    assert read(stubs.write_files(contract, tmp_path / "twin", size=3))[1].shape[1:3] == (12, 8)
    assert contract.differences(real) == []
