"""The page in headless Chromium, which can reach only the test's own server."""

import re
import shutil
from contextlib import contextmanager
from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.publishing_fixtures import MARKUP_NAME
from tests.web.server import TOKEN, run_server

CHROMIUM_PATH = shutil.which("chromium")
CHROMIUM_ARGUMENTS = [
    *("--disable-background-networking", "--no-proxy-server", "--use-angle=swiftshader", "--enable-unsafe-swiftshader"),
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
TIMEOUT_MS = 60_000
MOCKED_URL_PATTERN = re.compile(r"http://127\.0\.0\.1:8111/|https://imagery\.example\.invalid/")
CORS_HEADERS = {"Access-Control-Allow-Origin": "*"}
# Software rendering takes most of a test's time, so only the tests of the map have WebGL.
DISABLE_WEBGL_SCRIPT = "HTMLCanvasElement.prototype.getContext = () => null"

pytestmark = pytest.mark.skipif(not CHROMIUM_PATH, reason="needs Debian's chromium")
expect.set_options(timeout=TIMEOUT_MS)


@pytest.fixture(scope="module")
def open_page():
    """`with open_page(db) as page`. A script error, or a request to another server, fails the test."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM_PATH, args=CHROMIUM_ARGUMENTS)

        @contextmanager
        def open_browser_page(db, path=f"?token={TOKEN}", has_webgl=False, reviewer="kim", **server_options):
            viewport = {"width": 820, "height": 640}
            with run_server(db, **server_options) as url, browser.new_context(viewport=viewport) as context:
                page, errors = context.new_page(), []
                if not has_webgl:
                    page.add_init_script(DISABLE_WEBGL_SCRIPT)
                if reviewer:
                    page.add_init_script(f"localStorage.setItem('osmq.reviewer', '{reviewer}')")
                # Requests to JOSM and for imagery never leave the browser.
                context.route(MOCKED_URL_PATTERN, lambda route: route.abort())
                page.set_default_timeout(TIMEOUT_MS)
                page.on("pageerror", lambda error: errors.append(error))
                page.on(
                    "request",
                    lambda request: (
                        url in request.url or MOCKED_URL_PATTERN.match(request.url) or errors.append(request.url)
                    ),
                )
                page.goto(url + path)
                yield page
                assert not errors

        yield open_browser_page
        browser.close()


def get_expanded_item(page):
    return page.locator(".list:visible li:has(.reason, .choices)")


def open_first_finding(page):
    expect(page.locator("#count")).to_contain_text("by priority")
    page.keyboard.press("j")
    expect(get_expanded_item(page)).to_contain_text("Because of High Street")


def type_into_field(page, shortcut_key, text, final_key):
    page.keyboard.press(shortcut_key)
    page.keyboard.type(text)
    page.keyboard.press(final_key)


def test_page_reviews_and_undoes_from_keyboard(open_page, sample):
    with open_page(sample.db) as page:
        open_first_finding(page)
        type_into_field(page, "n", "checked on site", "Escape")
        page.keyboard.press("d")
        expect(get_expanded_item(page).locator(".title")).to_have_text(MARKUP_NAME)
        page.keyboard.press("c")
        expect(page.locator("#count")).to_contain_text("2 open")
        assert sample.fetch_statuses() == {10: "dismissed", 20: "confirmed", 21: "open", 30: "open"}
        assert sample.fetch_finding(10)["note"] == "checked on site"
        assert page.locator("main img, #toast img").count() == 0

        page.keyboard.press("u")
        page.keyboard.press("u")
        expect(page.locator("#count")).to_contain_text("4 open")
        assert sample.fetch_finding(10)["note"] is None
        expect(page.get_by_label("Note")).to_have_value("checked on site")


def test_page_shows_tag_diff_and_confirms_corrected_value(open_page, sample):
    with open_page(sample.db) as page:
        open_first_finding(page)
        expect(page.locator(".diff > *")).to_have_text(["way 10, way 12", "highway=residential", "highway=primary"])

        type_into_field(page, "v", "tertiary", "Enter")

        expect(page.locator("#finding-list .sub").first).to_contain_text("highway: residential → tertiary")
        finding = sample.fetch_finding(10)
        assert (finding["status"], finding["corrected_value"]) == ("confirmed", "tertiary")


def test_page_refuses_note_and_undo_after_other_reviewers_verdict(open_page, sample):
    def fetch_review_state():
        return tuple(sample.fetch_finding(10)[column] for column in ("status", "reviewer", "note"))

    with open_page(sample.db, reviewer="ana") as ana, open_page(sample.db, reviewer="ben") as ben:
        open_first_finding(ana)
        open_first_finding(ben)
        type_into_field(ana, "n", "Ana was there", "Escape")
        ana.keyboard.press("c")
        expect(ana.locator("#toast")).to_contain_text("Confirmed")

        expect(get_expanded_item(ben).locator(".badge")).to_have_text("confirmed")
        type_into_field(ben, "n", "Ben asks", "Enter")
        expect(ben.locator("#toast")).to_contain_text("reviewed in the meantime")
        expect(get_expanded_item(ben)).to_contain_text("Stored note: Ana was there")
        expect(ben.get_by_label("Note")).to_have_value("Ben asks")
        assert fetch_review_state() == ("confirmed", "ana", "Ana was there")

        ben.get_by_label("Note").press("Enter")
        expect(ben.locator("#toast")).to_contain_text("Saved the note")
        assert fetch_review_state() == ("confirmed", "ana", "Ben asks")

        ben.keyboard.press("d")
        expect(ben.locator("#toast")).to_contain_text("Dismissed")
        ana.keyboard.press("u")
        expect(ana.locator("#toast")).to_contain_text("reviewed in the meantime")
        expect(get_expanded_item(ana)).to_contain_text("Last reviewed by ben")
        assert fetch_review_state() == ("dismissed", "ben", "Ben asks")


def test_page_keeps_selection_in_url_and_filters_by_view(open_page, sample):
    with open_page(sample.db, f"?token={TOKEN}#finding={sample.ids[20]}", has_webgl=True) as page:
        expect(get_expanded_item(page).locator(".title")).to_have_text(MARKUP_NAME)
        page.wait_for_url(lambda url: "map=15" in url or "map=14" in url)
        page.keyboard.press("Escape")
        expect(page.locator("#map")).to_have_attribute("aria-busy", "false")
        page.locator("#map canvas").click()
        expect(get_expanded_item(page).locator(".title")).to_have_text(MARKUP_NAME)
        page.get_by_label("Only in view").check()
        expect(page.locator("#count")).to_contain_text("2 open findings,")
        assert "bbox=" in page.url
        page.route(MOCKED_URL_PATTERN, lambda route: route.fulfill(status=404, headers=CORS_HEADERS))
        with page.expect_request(re.compile(r"imagery\.example\.invalid/1\d/\d+/\d+$")):
            page.get_by_role("button", name="Aerial").click()
        page.get_by_label("Kind").select_option("road_closed")
        expect(page.locator("#count")).to_have_text("No open findings")


def test_page_without_token_hides_personal_data(open_page, sample):
    sample.update_finding(20, "is_private", True)

    with open_page(sample.db, "") as page:
        expect(page.locator("#count")).to_contain_text("3 open")
        expect(page.locator("#anonymous-notice")).to_be_visible()
        page.get_by_role("button", name="Label", exact=True).click()
        expect(page.locator("#label-list")).to_contain_text("needs the token")


def test_page_shows_declared_layers_label_queues_and_overview(open_page, examples_db):
    with open_page(examples_db, f"?token={TOKEN}#layer=rides", has_webgl=True) as page:
        expect(page.locator("#legends")).to_contain_text("32 or more")
        expect(page.locator("#map")).to_contain_text("© OpenStreetMap contributors")
        page.get_by_role("button", name="Label", exact=True).click()
        expect(get_expanded_item(page)).to_contain_text("The match")
        page.keyboard.press("4")
        expect(page.locator("#label-count")).to_have_text("1 label stored")
        assert examples_db.fetch_rows("osmq_data.trace_labels", cause="missing_segment")
        page.keyboard.press("u")
        expect(page.locator("#toast")).to_contain_text("Removed the label")
        assert not examples_db.fetch_rows("osmq_data.trace_labels", cause="missing_segment")
        page.get_by_label("What to label").select_option("reports")
        expect(get_expanded_item(page)).to_contain_text("Urgent: trapped")
        get_expanded_item(page).get_by_role("button", name="Unreliable").dblclick()
        expect(page.locator("#label-list .badge")).to_have_text("unreliable")
        page.get_by_role("button", name="Overview").click()
        expect(page.locator("#overview")).to_contain_text("Kluuvi")
        expect(page.get_by_role("table", name="By century of birth")).to_contain_text("19th")


def test_page_signs_in_to_empty_database(open_page, db):
    with open_page(db, "", allow_anonymous=False) as page:
        page.get_by_label("token").fill(TOKEN)
        page.keyboard.press("Enter")
        expect(page.locator("#finding-list")).to_contain_text("Nothing is loaded yet")
        page.get_by_role("button", name="Overview").click()
        expect(page.locator("#overview")).to_contain_text("No findings have been computed")
        page.get_by_role("button", name="Sign out").click()
        expect(page.get_by_label("token")).to_be_visible()


def test_page_asks_for_name_and_sends_corrected_value_to_josm(open_page, sample):
    josm_queries = {}

    def handle_josm_request(route):
        url = urlsplit(route.request.url)
        josm_queries[url.path] = parse_qs(url.query)
        route.fulfill(body="OK\r\n", headers=CORS_HEADERS)

    with open_page(sample.db, reviewer=None) as page:
        open_first_finding(page)
        page.keyboard.press("e")
        expect(page.locator("#toast")).to_contain_text("JOSM does not respond")
        page.route(MOCKED_URL_PATTERN, handle_josm_request)
        type_into_field(page, "v", "tertiary", "Escape")
        type_into_field(page, "e", "Dee", "Enter")

        expect(page.locator("#toast")).to_contain_text("Sent to JOSM")
        assert josm_queries["/load_object"] == {"objects": ["w10,w12"], "addtags": ["highway=tertiary"]}
        assert josm_queries["/zoom"]["changeset_comment"] == ["High Street: set highway=tertiary #osmq"]
        assert (sample.fetch_finding(10)["reviewer"], len(page.context.pages)) == ("Dee", 1)
        with page.expect_download() as download:
            page.get_by_role("button", name="fixes.osm").click()
        assert "<osm " in download.value.path().read_text("utf-8")
        expect(page.locator("#toast")).to_contain_text("Left out: 1 on an object that is incomplete or has no version")


def test_page_keeps_failed_review_and_recovers_from_database_outage(open_page, sample):
    with open_page(sample.db) as page:
        open_first_finding(page)
        error = "the database does not respond. `osmq status` starts it."
        page.route("**/api/**", lambda route: route.fulfill(status=503, json={"error": error}))
        type_into_field(page, "n", "gate", "Escape")
        page.keyboard.press("s")
        expect(page.locator(".badge")).to_have_text("not saved")
        expect(page.locator("#toast")).to_have_text("The database does not respond.")
        assert not page.evaluate("dispatchEvent(new Event('beforeunload', {cancelable: true}))")

        page.on("dialog", lambda dialog: dialog.accept())
        page.reload()
        expect(page.locator("#status-bar")).to_contain_text("The database does not respond")
        page.unroute("**/api/**")
        expect(get_expanded_item(page).locator(".title")).to_have_text(MARKUP_NAME)
        page.keyboard.press("k")
        expect(page.get_by_label("Note")).to_have_value("gate")


def test_page_on_phone_searches_navigates_history_and_reviews_once_per_double_click(open_page, sample):
    with open_page(sample.db) as page:
        page.set_viewport_size({"width": 375, "height": 667})
        page.get_by_label("Search").fill("hall")
        expect(page.locator("#count")).to_contain_text("1 open finding,")
        page.get_by_label("Search").press("Enter")
        page.go_back()
        expect(page.locator("#count")).to_contain_text("4 open")
        page.get_by_label("District").focus()
        page.get_by_label("District").select_option(label="Westby")
        expect(page.locator("#count")).to_contain_text("2 open")
        open_first_finding(page)

        page.get_by_role("button", name="Dismiss").dblclick(delay=100)

        expect(page.locator("#toast")).to_contain_text("Dismissed: High Street")
        toast_box = page.locator("#toast").bounding_box()
        assert toast_box["y"] + toast_box["height"] < page.locator("#findings").bounding_box()["y"]
        assert sample.fetch_statuses() == {10: "dismissed", 20: "open", 21: "open", 30: "open"}
