"""The page, in headless Chromium. All notes here are invented."""

import os
import shutil

import pytest
from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.by import By

HOSTILE = '<img src=x onerror="document.title=1"></p></script>&amp;'
NOTE = f"Denies chest pain. Started metformin for gout, and the gout eased. {HOSTILE}"


@pytest.fixture(scope="module")
def browser(module_sh):
    chromium, driver = shutil.which("chromium") or shutil.which("chromium-browser"), shutil.which("chromedriver")
    if not (chromium and driver):
        pytest.skip("needs chromium and chromedriver on the PATH")
    options = webdriver.ChromeOptions()
    options.binary_location = chromium
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking disable-component-update"
    for flag in [*flags.split(), "disable-sync", "window-size=1200,800", *["no-sandbox"] * (os.geteuid() == 0)]:
        options.add_argument(f"--{flag}")
    module_sh.write("<b>.txt", NOTE)
    module_sh("conch-extract '<b>.txt' | conch-view --html --notes '<b>.txt' > page.html")
    module_sh.write("labs.txt", "Lipase     WBC\nMMMMMM     Hemoglobin\n")
    module_sh("conch-extract labs.txt | conch-view --html --notes labs.txt > labs.html")
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as opened:
        yield opened


@pytest.fixture
def page(browser, module_sh):
    browser.get((module_sh.folder / "page.html").as_uri())
    return lambda selector: browser.find_elements(By.CSS_SELECTOR, selector)


def test_note_text_stays_text(page):
    assert (page("h2")[0].text, page("article p")[0].text) == ("<b>", NOTE)
    assert not page("img, b")


def test_a_negated_mention_is_struck_through(page):
    lines = {mark.text: mark.value_of_css_property("text-decoration-line") for mark in page("mark")}
    assert (lines["chest pain"], lines["metformin"]) == ("line-through", "none")


def test_the_concept_shows_on_focus_and_on_hover(browser, page):
    (tip,) = page("#tip")
    assert not tip.is_displayed()
    page("input")[-1].send_keys(Keys.TAB)
    assert "Chest Pain MESH:D002637" in tip.text
    ActionChains(browser).move_to_element(page("mark")[1]).perform()
    assert "MSH:D008687" in tip.text


@pytest.mark.parametrize(("value", "hidden"), [("treatment", "metformin"), ("absent", "chest pain")])
def test_a_filter_unmarks_mentions_and_keeps_their_text(page, value, hidden):
    page(f'input[value="{value}"]')[0].click()
    plain = [mark.text for mark in page("mark") if mark.value_of_css_property("background-color").endswith(", 0)")]
    assert (plain, page("article p")[0].text) == ([hidden], NOTE)


def test_concepts_are_listed_by_frequency(page):
    assert [row.text for row in page("tr")][1:3] == ["Gout MESH:D006073 2 0 1", "Chest Pain MESH:D002637 1 1 1"]


def test_columns_stay_aligned(browser, module_sh):
    browser.get((module_sh.folder / "labs.html").as_uri())
    lefts = {mark.text: mark.rect["x"] for mark in browser.find_elements(By.CSS_SELECTOR, "mark")}
    assert lefts["WBC"] == pytest.approx(lefts["Hemoglobin"], abs=1)


def test_only_a_note_with_columns_is_set_in_fixed_width(sh):
    sh.write("labs.txt", "Lipase     45\n")
    sh.write("prose.txt", "Has gout.  Takes colchicine.\n")
    page = sh("conch-extract labs.txt prose.txt | conch-view --html --notes labs.txt --notes prose.txt").stdout
    assert '<article class="columns"><h2>labs' in page
    assert "<article><h2>prose" in page
