"""The saved page, opened from disk, and the sidebar's download button."""

import json

import numpy as np
import pandas as pd
import pytest
from msgspec.structs import replace
from playwright.sync_api import expect

import arraylens
from tests.browser.axe import Audit
from tests.features.report import samples

pytestmark = pytest.mark.browser


@pytest.fixture
def show(browser, prefix, tmp_path):  # installing builds the page's script
    """Opens a report with the network off. Any other request, dialog or error fails the test."""
    contexts, surprises = [], []

    def opened(report, **options):
        path = tmp_path / "50% größe.html"
        report.save(path)
        contexts.append(browser.new_context(offline=True, **options))
        page = contexts[-1].new_page()
        for event in ("pageerror", "dialog", "console"):
            page.on(event, lambda found: surprises.append(found))
        page.on("request", lambda sent: sent.url == path.as_uri() or surprises.append(sent))
        page.goto(path.as_uri())
        return page

    yield opened
    for context in contexts:
        context.close()
    assert surprises == []


def expand(owner, label):
    head = owner.locator(".row").filter(has=owner.page.get_by_text(label, exact=True)).first
    head.click()
    return head.locator("..")


def test_the_page_has_the_panels_views(show):
    ns = samples.ordinary() | {"wide": pd.DataFrame(np.zeros((1, 120)))}
    del ns["vast"]
    report = replace(arraylens.report(ns, statistics=True), failure="Cell 3 raised ValueError.")
    page = show(report, viewport={"width": 1200, "height": 2400})
    panel = page.locator("#panel")
    expect(panel.locator(".title")).to_have_text("50% größe.html")
    expect(panel.get_by_text("The run stopped early. Cell 3 raised ValueError.")).to_be_visible()
    expect(panel.locator(".footer")).to_contain_text("10 variablescpu 2 MiB")
    expect(page.locator("#plain")).to_be_hidden()
    expect(panel.get_by_label("Pause updates")).to_have_count(0)

    turned = expand(panel, "turned")
    expect(turned.get_by_role("img", name="The elements in the buffer: permuted")).to_be_visible()
    turned.get_by_role("tab", name="Statistics").click()
    expect(turned.locator(".facts")).to_contain_text("zero24")
    layer = expand(expand(panel, "model").locator(".members"), "1")
    expect(layer.locator(".members")).to_contain_text("running_mean")
    wide = expand(panel, "wide")
    for shown in ("100 of 120", "120 of 120"):
        wide.get_by_role("button", name="Next").click()
        expect(wide.locator(".pager")).to_contain_text(shown)
    expect(wide.locator(".members .name").last).to_have_text("119")
    audit = Audit(page)

    def audit_in_both_themes(view):
        for scheme in ("dark", "light"):
            page.emulate_media(color_scheme=scheme)
            audit(f"{view}, {scheme}", page.locator("html"))

    audit_in_both_themes("Variables")

    panel.get_by_label("Filter variables").fill("float64 numpy")
    expect(panel.locator(".variables > li > .row .name")).to_have_text(["base", "tiny"])
    for tab, text in (
        ("Memory", "Holders"),
        ("Findings", "tiny = tiny.copy()"),
        ("Versions", np.__version__),
    ):
        panel.get_by_role("tab", name=tab).click()
        expect(panel.locator(".page.padded")).to_contain_text(text)
        audit_in_both_themes(tab)

    page.emulate_media(media="print")
    expect(panel).to_be_hidden()
    expect(page.get_by_role("cell", name="model[2][0].weight", exact=True).first).to_be_visible()
    audit("printed", page.locator("html"))
    assert audit.found == {}


@pytest.mark.parametrize("scripts", [True, False])
def test_names_stay_text_and_numbers_exact(scripts, show):
    report = arraylens.report(samples.awkward() | {"vast": samples.ordinary()["vast"]})
    page = show(report, java_script_enabled=scripts, viewport={"width": 1200, "height": 1400})
    names = page.locator("#panel .name" if scripts else "#plain tbody td:first-child")
    expect(names.first).to_be_visible()
    assert set(names.all_text_contents()) >= set(samples.AWKWARD)
    expect(page.locator("#panel" if scripts else "#plain")).to_contain_text(f"int8[{2**53 + 1}]")
    expect(page.locator("img")).to_have_count(0)


def test_the_button_downloads_the_namespace_or_what_the_filter_shows(lab, tmp_path):
    name = lab.open()
    lab.run("import numpy as np; größe = np.zeros(3, 'f4'); word = 'SECRET'")
    expect(lab.row("word")).to_be_visible()
    button = lab.sidebar.get_by_role("button", name="Download a report")
    choices = lab.sidebar.get_by_role("dialog")

    def download(form, *options):
        button.click()
        for option in options:
            choices.get_by_label(option).check()
        with lab.page.expect_download() as started:
            choices.get_by_role("button", name=form).click()
        expect(choices).to_have_count(0)
        started.value.save_as(path := tmp_path / started.value.suggested_filename)
        return path

    with_values = download("JSON", "Include values")
    assert with_values.name == name.replace(".ipynb", "-report.json")
    assert arraylens.load_report(with_values).variables["word"].preview == "'SECRET'"
    assert "SECRET" not in download("HTML").read_text("utf-8")
    assert download("CSV").read_bytes().startswith(b"\xef\xbb\xbfname,")

    lab.sidebar.get_by_label("Filter variables").fill("float32")
    assert list(json.loads(download("JSON").read_bytes())["variables"]) == ["größe"]

    button.press("Enter")
    expect(choices).to_have_accessible_name("Report on the filter's 1 variable")
    expect(choices.get_by_role("button", name="HTML")).to_be_focused()
    lab.page.keyboard.press("Escape")
    expect(choices).to_have_count(0)
    expect(button).to_be_focused()
