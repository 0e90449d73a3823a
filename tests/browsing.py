"""Headless Chromium, and a page to explore in it."""

import shutil

import numpy as np
from selenium import webdriver
from selenium.webdriver.common.actions.action_builder import ActionBuilder
from selenium.webdriver.support.ui import WebDriverWait

# Where a point of a plot lies in the window.
PLACE = """
const plot = Bokeh.documents[0].get_model_by_name(arguments[0]), view = Bokeh.index.find_one(plot);
const box = view.canvas_view.el.getBoundingClientRect(), {x_scale, y_scale} = view.frame;
return [box.left + x_scale.compute(arguments[1]), box.top + y_scale.compute(arguments[2])];
"""
MODEL = "Bokeh.documents[0].get_model_by_name"


def chromium():
    """With no network."""
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    # Chromium's sandbox does not start in a container, and the pages are our own.
    flags = "headless", "no-sandbox", "disable-background-networking", "disable-dev-shm-usage"
    for flag in (*flags, "hide-scrollbars", "window-size=1400,1000"):
        options.add_argument(f"--{flag}")
    options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
    driver = webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver")))
    driver.set_network_conditions(offline=True, latency=0, throughput=0)
    return driver


class Page:
    def __init__(self, browser, path):
        self.browser, self.run = browser, browser.execute_script
        browser.get(path.as_uri())
        self.wait("window.Bokeh?.documents[0]?.is_idle")

    def wait(self, condition):
        WebDriverWait(self.browser, 60, 0.05).until(lambda _: self.run(f"return {condition}"))

    def drag(self, plot, start, end):
        before, mouse = self.lines, ActionBuilder(self.browser)
        start, end = (np.round(self.run(PLACE, plot, *point)).tolist() for point in (start, end))
        mouse.pointer_action.move_to_location(*start).pointer_down()
        mouse.pointer_action.move_to_location(*np.mean([start, end], axis=0))
        mouse.pointer_action.move_to_location(*end).pointer_up()
        mouse.perform()
        self.wait(f"document.getElementById('lines').value != {before!r}")

    def click(self, selector):
        self.browser.find_element("css selector", selector).click()

    @property
    def lines(self):
        return self.run("return document.getElementById('lines').value")

    def marked(self, key):
        script = (
            f"const p = {MODEL}('points'); return [...p.selected.indices].map(i => p.data.{key}[i])"
        )
        return np.sort(self.run(script))
