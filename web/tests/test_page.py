"""The page in headless Chromium, from a file to its downloads."""

import io
import json

import nibabel
import numpy as np
import pandas as pd
import PIL.Image
import pytest
from playwright.sync_api import expect, sync_playwright

from browser import SITE, User, chromium, served
from support import CENTRE, SOLID, VOLUME, dice, ellipsoid, noisy, nuclei, program, x_first

AFFINE = np.array([[0.8, 0, 0, 9], [0, 0.8, 0, -4], [0, 0, 1.2, 7], [0, 0, 0, 1]])
FIRST_COLOUR = (40, 210, 255)
# Two discs that overlap a little.
LARGE, SMALL = ellipsoid((90, 120), (45, 40), (24, 24)), ellipsoid((90, 120), (45, 76), (14, 14))


@pytest.fixture(scope="module")
def site():
    with served() as (address, requests), sync_playwright() as playwright:
        yield chromium(playwright), address, requests


@pytest.fixture(scope="module")
def tab(site):
    """One for all tests, since its kernels take long to compile without a GPU."""
    browser, address, _ = site
    page, faults = browser.new_page(viewport={"width": 1280, "height": 680}), []
    page.on("dialog", lambda dialog: dialog.accept())
    page.on("pageerror", faults.append)
    page.on("request", lambda own: own.url.startswith(address) or faults.append(own.url))
    page.goto(address)
    expect(page.locator("#starting")).to_be_hidden(timeout=120_000)
    return User(page), faults


@pytest.fixture
def user(tab, site):
    user, faults = tab
    yield user
    assert not faults
    expect(user.page.locator("#failure")).to_be_hidden()
    # Nothing but the page's own files is ever asked for.
    for method, path, _ in site[2]:
        assert method == "GET" and (SITE / path[1:]).exists()


def picture(path, array):
    PIL.Image.fromarray(array).save(path)
    return path


def at(user, x, y, shape=LARGE.shape):
    return user.pixel("axial", [(x + 0.5) / shape[1], (y + 0.5) / shape[0]], shape[1] / shape[0])


def labels_of(user, folder):
    return np.asarray(PIL.Image.open(user.download("Labels", folder)))


def shown(user, view):
    return np.asarray(PIL.Image.open(io.BytesIO(user.pane(view).screenshot())).convert("RGB"))


def test_a_click_in_a_scan_downloads_what_the_command_line_writes(user, tmp_path):
    scan = nibabel.Nifti1Image(VOLUME.T, AFFINE)
    scan.header.set_xyzt_units("mm")
    scan.to_filename(tmp_path / "scan.nii.gz")
    user.open(tmp_path / "scan.nii.gz")
    user.press("PageDown")
    # The patient's right is on the left, and the front on top.
    user.click(at(user, 63 - CENTRE[2], 47 - CENTRE[1], VOLUME.shape[1:]))
    assert user.crosshair() == list(CENTRE[::-1])
    assert not user.notices()

    out = tmp_path / "out"
    program("segment", tmp_path / "scan.nii.gz", "--seed", x_first(CENTRE), "-o", out)
    path = user.download("Labels", tmp_path)
    own, theirs = nibabel.load(path), nibabel.load(out / "labels.nii.gz")
    assert path.name == "scan_labels.nii.gz"
    assert own.header.binaryblock == theirs.header.binaryblock
    assert dice(own.get_fdata(), theirs.get_fdata()) > 0.99
    assert dice(own.get_fdata().T, SOLID) > 0.95

    own, theirs = pd.read_csv(user.download("Table", tmp_path)), pd.read_csv(out / "objects.csv")
    assert list(own.columns) == list(theirs.columns)
    for column in ["volume", "area", "centroid_x", "mean_intensity"]:
        assert own[column][0] == pytest.approx(theirs[column][0], rel=0.01)
    [[label, millilitres, confidence]] = user.objects()
    assert (label, float(millilitres)) == ("1", pytest.approx(own["volume"][0] / 1000, rel=0.01))
    assert float(confidence) == pytest.approx(own["confidence"][0], abs=0.006)

    facet = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("label", "<u2")])
    facets = np.frombuffer(user.download("Meshes", tmp_path).read_bytes(), facet, offset=84)
    assert np.linalg.det(facets["corners"]).sum() / 6 == pytest.approx(own["volume"][0], rel=1e-3)

    for view in ["axial", "coronal", "sagittal", "solid"]:
        is_blue = np.abs(shown(user, view)[30:-30, 30:-40] - np.array(FIRST_COLOUR)).max(2) < 60
        assert is_blue.sum() > 100, view


def test_boxes_and_diameters_can_be_undone_and_redone(user, tmp_path):
    other = np.roll(SMALL, 20, axis=1)
    user.open(picture(tmp_path / "a.png", noisy(LARGE | other)))
    user.press("b")
    user.drag(at(user, 16, 21), at(user, 64, 69))
    user.press("d")
    user.drag(at(user, 82, 45), at(user, 110, 45))
    both = labels_of(user, tmp_path)
    assert dice(both == 1, LARGE) > 0.97
    assert dice(both == 2, other) > 0.95
    user.use("Undo")
    assert np.array_equal(labels_of(user, tmp_path), both == 1)
    user.use("Redo")
    assert np.array_equal(labels_of(user, tmp_path), both)
    assert len(json.loads(user.download("Outlines", tmp_path).read_text())["features"]) == 2


def test_clicks_cut_a_part_off_and_add_it_again(user, tmp_path):
    user.open(picture(tmp_path / "a.png", noisy(LARGE | SMALL)))
    user.press("x")
    user.click(at(user, 76, 45))
    assert "no object to correct" in user.notices()[0]
    user.press("b")
    user.drag(at(user, 16, 21), at(user, 90, 69))
    assert dice(labels_of(user, tmp_path), LARGE | SMALL) > 0.95
    for tool, truth in [("x", LARGE), ("a", LARGE | SMALL)]:
        user.press(tool)
        user.click(at(user, 78, 45))
        assert dice(labels_of(user, tmp_path), truth) > 0.95


def test_the_keyboard_is_enough_and_undo_stops_a_fit(user, tmp_path):
    user.open(picture(tmp_path / "a.png", noisy(LARGE)))
    user.press("Shift+ArrowLeft", "Shift+ArrowLeft", "ArrowDown")
    assert user.crosshair() == [40, 46]
    user.press("Enter", "z")
    assert user.objects() == []
    user.press("Enter")
    assert float(user.objects()[0][1].replace(",", "")) == pytest.approx(LARGE.sum(), rel=0.05)
    user.press("Delete")
    assert user.objects() == []


def test_a_preset_counts_the_nuclei_and_one_can_be_erased(user, tmp_path):
    truth, centres = nuclei((4, 5))
    user.open(picture(tmp_path / "a.png", noisy(truth)))
    user.use("Find")
    assert len(user.objects()) == 20
    program("segment", tmp_path / "a.png", "--preset", "nuclei", "-o", tmp_path / "out")
    theirs = np.asarray(PIL.Image.open(next((tmp_path / "out").glob("labels.*"))))
    assert dice(labels_of(user, tmp_path), theirs) > 0.99
    user.page.get_by_label("Show object 1", exact=True).focus()
    user.press("ArrowDown", "ArrowDown")
    assert theirs[tuple(user.crosshair()[::-1])] == 3
    y, x = centres[7].round().astype(int)
    user.press("e")
    user.click(at(user, x, y, truth.shape))
    assert len(user.objects()) == 19
    assert labels_of(user, tmp_path)[y, x] == 0


def test_dark_nuclei_are_sought_in_their_stain_also_after_a_look_at_other_channels(user, tmp_path):
    stain = noisy(nuclei((3, 3))[0])
    user.open(picture(tmp_path / "a.png", 255 - np.dstack([stain, stain // 2, stain // 4])))
    user.page.select_option("#preset", label="Nuclei, dark (H&E)")
    for channel in ["green", "grey"]:
        user.use("Find")
        user.page.select_option("#channel", label=channel)
        user.wait()
    user.use("Find")
    table = pd.read_csv(user.download("Table", tmp_path))
    assert len(table) == 9
    assert any(table["mean_intensity"].equals(table[f"mean_intensity_{k}"]) for k in range(3))


def test_the_grey_window_and_the_channel_change_what_is_shown(user, tmp_path):
    colours = np.dstack([noisy(LARGE), np.full(LARGE.shape, 100, np.uint8), noisy(SMALL)])
    user.open(picture(tmp_path / "a.png", colours))
    user.page.select_option("#channel", label="green")
    user.wait()
    for white, grey in [("200", 128), ("400", 64)]:
        user.page.fill("#black", "0")
        user.page.fill("#white", white)
        user.wait()
        assert np.median(shown(user, "axial")) == pytest.approx(grey, abs=1)


def test_slices_make_a_volume_and_a_bad_file_is_named_and_changes_nothing(user, tmp_path):
    (tmp_path / "stack").mkdir()
    slices = [picture(tmp_path / "stack" / f"z{z:02}.png", own) for z, own in enumerate(VOLUME)]
    for files in [slices, [tmp_path / "stack"]]:
        user.open(*files)
        assert user.crosshair() == [32, 24, 16]
    whole = nibabel.Nifti1Image(VOLUME, AFFINE).to_bytes()
    for name, content, cause in [
        ("cut.nii", whole[:9000], "holds less than its header promises"),
        ("notes.txt", b"no image", "notes.txt: "),
    ]:
        (tmp_path / name).write_bytes(content)
        user.open(tmp_path / name)
        [notice] = user.notices()
        assert notice.startswith(name) and cause in notice
        assert user.crosshair() == [32, 24, 16]


def test_a_header_opens_with_its_data_and_asks_for_it_alone(user, tmp_path):
    nibabel.Nifti1Pair(VOLUME, AFFINE).to_filename(tmp_path / "pair.hdr")
    user.open(tmp_path / "pair.hdr")
    assert "open the two together" in user.notices()[0]
    user.open(tmp_path / "pair.hdr", tmp_path / "pair.img")
    assert (user.crosshair(), user.notices()) == ([16, 24, 32], [])


def test_a_browser_without_webgpu_is_told_what_to_do(site):
    page = site[0].new_page()
    page.add_init_script("delete Navigator.prototype.gpu")
    page.goto(site[1])
    expect(page.locator("#no-webgpu")).to_be_visible()
    expect(page.locator("#no-webgpu")).to_contain_text("This browser has none")
