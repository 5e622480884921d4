"""The built page on a local server, and a person's hands on it in headless Chromium."""

import re
import shutil
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

from playwright.sync_api import expect

SITE = Path(__file__).parents[1] / "site"
FLAGS = ["--disable-quic", "--disable-component-update", "--disable-sync"]
# With no GPU, SwiftShader runs the kernels, and also composes the canvas into the page.
WEBGPU = ["--enable-unsafe-webgpu", "--use-angle=swiftshader", "--use-vulkan=swiftshader"]
WEBGPU += ["--enable-features=Vulkan", "--use-webgpu-adapter=swiftshader"]
# SwiftShader takes its time over compiling the kernels.
PATIENCE = 300_000


@contextmanager
def served():
    """Yield the page's address, and the list of the requests that reach it."""
    assert (SITE / "engine").is_dir(), "run web/build first"
    requests = []

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, code="-", size="-"):
            requests.append((self.command, self.path, code))

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=SITE)) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/", requests
        server.shutdown()


def chromium(playwright):
    program = shutil.which("chromium")
    assert program, "install Chromium"
    return playwright.chromium.launch(executable_path=program, args=FLAGS + WEBGPU)


class User:
    def __init__(self, page):
        self.page = page
        page.set_default_timeout(PATIENCE)

    def wait(self):
        """Until all that was asked for is done and drawn."""
        expect(self.page.locator("#stage")).to_have_attribute(
            "aria-busy", "false", timeout=PATIENCE
        )

    def open(self, *paths):
        self.page.set_input_files("#folder" if paths[0].is_dir() else "#files", paths)
        self.wait()

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)
        self.wait()

    def use(self, name):
        self.page.get_by_role("button", name=name, exact=True).first.click()
        self.wait()

    def pane(self, view):
        return self.page.locator(f"[data-view={view}]")

    def pixel(self, view, shares, aspect):
        """Where a point is shown, given as shares of a slice with this width over height."""
        box = self.pane(view).bounding_box()
        height = min(box["height"], box["width"] / aspect)
        x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
        return x + (shares[0] - 0.5) * height * aspect, y + (shares[1] - 0.5) * height

    def click(self, pixel, button="left"):
        self.page.mouse.click(*pixel, button=button)
        self.wait()

    def drag(self, first, last):
        self.page.mouse.move(*first)
        self.page.mouse.down()
        self.page.mouse.move(*last, steps=3)
        self.page.mouse.up()
        self.wait()

    def crosshair(self):
        voxel = self.page.locator("#position").inner_text().split("·")[0]
        return [int(index) for index in re.findall(r"\d+", voxel)]

    def objects(self):
        """The label, size and confidence of each."""
        return [row.split()[:-1] for row in self.page.locator("#objects tr").all_inner_texts()]

    def notices(self):
        return self.page.locator("#notices button").all_inner_texts()

    def download(self, name, folder):
        with self.page.expect_download() as download:
            self.use(name)
        path = folder / download.value.suggested_filename
        download.value.save_as(path)
        return path
