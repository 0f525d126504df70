import os
import shutil

import pytest
from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

from arcadeq.cli.report import report
from made_runs import made_campaign, make_run

NAME = "<img src=x onerror=alert(1)> & $x^2$ 日本語 " + "long" * 20
QUIET = ("disable-gpu", "disable-quic", "no-first-run", "disable-background-networking", "disable-component-update")


@pytest.fixture(scope="module")
def browser(request, tmp_path_factory):
    if not request.config.getoption("--browser"):
        pytest.skip("give --browser, with chromium and chromedriver on the PATH")
    driver, chromium = shutil.which("chromedriver"), shutil.which("chromium")
    assert driver, "chromedriver is not on the PATH"
    assert chromium, "chromium is not on the PATH"
    folder = tmp_path_factory.mktemp("page")
    runs = [
        request.getfixturevalue("mario_run"),
        make_run(folder / NAME, values={"game.enemy_speed": 30}, returns=range(50), holding="left"),
        *(make_run(folder / f"seed {seed}", values={"run.seed": seed}, returns=range(seed, 90)) for seed in (1, 2)),
        made_campaign(folder / "all <b>", {"1-1": 97, "4-4": 0}),
    ]
    report(runs, folder / "report.html")
    options = webdriver.ChromeOptions()
    options.binary_location = chromium
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    for flag in ("headless", "disable-sync", *QUIET, *(["no-sandbox"] if os.geteuid() == 0 else [])):
        options.add_argument(f"--{flag}")
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as chrome:
        chrome.get((folder / "report.html").as_uri())
        yield chrome


def texts(browser, selector):
    return [element.text for element in browser.find_elements(By.CSS_SELECTOR, selector)]


def test_every_figure_loads_and_nothing_else_is_fetched(browser):
    assert texts(browser, "h2") == ["all <b>", "mario-1-1", "plane"]
    widths = browser.execute_script("return [...document.images].map(image => image.naturalWidth)")
    assert len(widths) == (4 * 3 + 1) + 3 * 3
    assert min(widths) > 500
    assert browser.execute_script("return performance.getEntriesByType('resource')") == []
    assert browser.get_log("browser") == []


@pytest.mark.parametrize("axis", ["steps", "time", "episodes"])
def test_the_switch_changes_every_curves_axis(browser, axis):
    browser.find_element(By.CSS_SELECTOR, f"label:has(#{axis})").click()
    images = browser.find_elements(By.CSS_SELECTOR, "#game-1 img")
    assert [image.get_attribute("alt") for image in images if image.is_displayed()] == [
        *(f"{title} against {axis}" for title in ("Return", "Clear rate", "Distance", "Loss")),
        "Where episodes end",
    ]


def test_clips_play(browser):
    videos = browser.find_elements(By.TAG_NAME, "video")
    assert [video.get_property("videoWidth") for video in videos] == [256, 200]
    for video in videos:
        browser.execute_script("arguments[0].scrollIntoView()", video)
        WebDriverWait(browser, 30).until(lambda _, video=video: video.get_property("currentTime") > 0.2)


def test_names_stay_text_and_seeds_share_a_column(browser):
    assert texts(browser, "#game-2 .runs tbody th") == [NAME, "seed 1", "seed 2"]
    assert texts(browser, ".differences thead th") == ["Setting", NAME, "seed 1, seed 2"]
    assert texts(browser, ".differences tbody tr") == ["game.enemy_speed 30 8"]


def test_a_campaign_is_eight_worlds_of_four_stages_coloured_by_skill(browser):
    cells = browser.find_elements(By.CSS_SELECTOR, ".grid td")
    assert [len({cell.location[axis] for cell in cells}) for axis in "yx"] == [8, 4]
    assert cells[15].text.split() == ["4-4", "0%", "500,000", "steps"]
    assert len({cell.value_of_css_property("background-color") for cell in cells}) == 3


def test_the_page_fits_a_phone(browser):
    phone = {"width": 360, "height": 740, "deviceScaleFactor": 1, "mobile": True}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", phone)
    width = browser.execute_script("return document.documentElement.scrollWidth")
    browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})
    assert width == 360
