"""Opens pages in a browser, as on a desktop or a phone."""

import re
from contextlib import contextmanager

from playwright.sync_api import expect

DESKTOP = {"viewport": {"width": 1200, "height": 900}}
PHONE = {"viewport": {"width": 390, "height": 800}, "has_touch": True, "is_mobile": True}


@contextmanager
def opened(browser, file, device=DESKTOP):
    """The page. A script error, or a request for anything but its neighbours, fails the test."""
    page, faults = browser.new_page(**device), []
    page.on("pageerror", faults.append)
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.on("request", lambda r: r.url.startswith((file.parent.as_uri(), "blob:")) or faults.append(r.url))
    page.goto(file.as_uri())
    yield page
    page.close()
    assert faults == []


def visit_and_return(page, action):
    """The action must lead to an open story, or to the closeout of a scope. Back must lead here again."""
    here = page.url
    action()
    page.wait_for_url(re.compile(r"closeout-"))
    if "#task-" in (there := page.url):
        story = page.locator("details:target")
        expect(story).to_have_attribute("open", "")
        expect(story.locator("summary").first).to_be_in_viewport()
    assert fits(page)
    page.go_back()
    assert page.url == here
    return there


def fits(page):
    """Whether the page, and each table in it, needs no scrolling sideways."""
    parts = "[document.documentElement, ...document.querySelectorAll('.ck-table')]"
    return page.evaluate(f"{parts}.every(part => part.scrollWidth <= part.clientWidth + 1)")
