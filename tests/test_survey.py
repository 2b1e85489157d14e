"""The survey, on a real server on loopback and in headless Chromium."""

import http.client
import json
import shutil
import subprocess
import sys
import time
import urllib.error
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pandas as pd
import psutil
import pytest
from support import cli

import occusim

HTML_NAME, FORMULA_NAME = '<img src=x onerror="document.title=1">', "=SUM(A1:A9)"
_DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


class Server:
    def __init__(self, path):
        self.path, self.port = path, "0"

    def start(self, *options):
        command = [sys.executable, "-m", "occusim", "survey", self.path, "--port", self.port, "--json", *options]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
        self.links = json.loads("".join(iter(self.process.stdout.readline, "}\n")) + "}")["links"]
        self.port = next(iter(self.links.values())).split(":")[2].split("/")[0]

    def kill(self):
        self.process.kill()
        self.process.communicate()


@pytest.fixture
def server(tmp_path):
    running = Server(tmp_path / "votes.sqlite")
    yield running
    running.kill()


def post(link, **body):
    request = urllib.request.Request(
        link, json.dumps({"age_s": 0} | body).encode(), {"Content-Type": "application/json"}
    )
    with _DIRECT.open(request, timeout=30) as reply:
        return json.load(reply)


def test_on_a_phone_a_vote_outlives_a_restart_and_names_stay_text(server, tmp_path):
    from playwright.sync_api import expect, sync_playwright

    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium on the PATH")
    server.start("--add", f"{HTML_NAME}=Room 1", "--add", f"{FORMULA_NAME}=Room 1", "--add", "Eve=Room 2")
    post(server.links[FORMULA_NAME], vote=2, receipt="a")
    post(server.links["Eve"], vote=9, receipt="a")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=["--disable-background-networking"])
        page = browser.new_page(viewport={"width": 360, "height": 640}, is_mobile=True, has_touch=True)
        page.goto(server.links[HTML_NAME])
        expect(page.locator(".who")).to_have_text(f"{HTML_NAME}, in Room 1")
        assert page.title() == "Your thermal vote" and FORMULA_NAME not in page.content()
        assert page.evaluate("() => document.documentElement.scrollWidth") <= 360
        slider = page.locator("#slider").bounding_box()
        page.touchscreen.tap(slider["x"] + 0.83 * slider["width"], slider["y"] + slider["height"] / 2)
        chosen = int(page.locator("#slider").input_value())
        page.tap("#send")
        expect(page.locator("#reminder")).to_contain_text("15 to go")
        assert [page.inner_text(f"#{kind}") for kind in ("colder", "same", "warmer")] == ["1", "0", "1"]
        page.screenshot(path=tmp_path / "phone.png")
        server.kill()
        page.tap("#send")
        expect(page.locator("#status")).to_contain_text("Not sent yet")
        server.start()
        expect(page.locator("#warmer")).to_have_text("2", timeout=10_000)
        browser.close()
    assert cli("survey", server.path, "--export", tmp_path / "v.csv").returncode == 0
    rows = pd.read_csv(tmp_path / "v.csv")[["person", "slider"]].to_numpy().tolist()
    assert rows == [[f"'{FORMULA_NAME}", 2], ["Eve", 9], [HTML_NAME, chosen], [HTML_NAME, chosen]] and chosen in (
        15,
        16,
    )


def test_fifty_voters_and_a_kill_lose_no_vote(server, tmp_path):
    pd.DataFrame({"Name": [f"P{n}" for n in range(50)], "Room": "Hall"}).to_excel(tmp_path / "p.xlsx", index=False)
    server.start("--people", tmp_path / "p.xlsx")
    assert {each.laddr.ip for each in psutil.Process(server.process.pid).net_connections()} == {"127.0.0.1"}
    links, confirmed = list(server.links.values()), []

    def vote(link):
        for number in range(10):
            while (link, number) not in confirmed:  # As the page does, it sends again until the server confirms.
                with suppress(OSError, ValueError, http.client.HTTPException):
                    post(link, vote=2 * number, receipt=f"r{number}", age_s=3600 * (10 - number))
                    confirmed.append((link, number))
                time.sleep(0.02)

    with ThreadPoolExecutor(50) as voters:
        voting = voters.map(vote, links)
        while len(confirmed) < 150:
            time.sleep(0.005)
        server.kill()
        assert len(confirmed) < 500
        server.start()
        list(voting)
    table = occusim.Survey(server.path).table()
    assert table.groupby("person")["slider"].agg(list).tolist() == [list(range(0, 20, 2))] * 50
    assert cli("survey", server.path, "--export", tmp_path / "v.csv").returncode == 0
    logger = table[["time", "room"]].assign(Ta=28 - table["slider"] / 2)
    fit = occusim.train_comfort(
        tmp_path / "v.csv", vote="slider", person="person", time="time", logs=[logger], methods=["pooled"]
    )
    assert list(fit.model.inputs) == ["temp_air"] and len(fit.model.people) == 50


def test_only_a_private_link_and_a_vote_on_the_scale_are_taken(server):
    server.start("--add", "Ana=Room")
    link = server.links["Ana"]
    for address, body, status in (
        (link + "x", {}, 404),
        (link, {"vote": 19}, 400),
        (link, {"vote": "9"}, 400),
        (link, {"age_s": -5}, 400),
    ):
        with pytest.raises(urllib.error.HTTPError, match=str(status)):
            post(address, **({"vote": 9, "receipt": "a"} | body))
    assert occusim.Survey(server.path).table().empty
