from playwright.sync_api import expect

from tests.support.browser import heading, layout_faults, press
from tests.support.service import sqlite_only

LIST = b"Hill Farm\nKoe;Toestand;LACT;Melk\n7;Droog;2;0\n8;Served;0;0\n9;Sold;4;21\n"


@sqlite_only
def test_a_farmer_says_what_a_column_and_a_word_mean(farm, client, page):
    farm.cow("9")
    page.goto("/herd/import")
    file = {"name": "herd.csv", "mimeType": "text/csv", "buffer": LIST}
    page.get_by_label("A CSV or Excel file").set_input_files(file)
    press(page, "Check the file")
    page.get_by_label("Koe").select_option("number")
    expect(heading(page, "Ready to import")).to_be_visible()
    expect(page.get_by_label("LACT such as")).to_have_value("lactation")
    page.get_by_label("Toestand").select_option("status")
    expect(page.get_by_text("'Droog' is not known")).to_be_visible()
    page.get_by_role("combobox", name="Droog (1)").select_option("dry")
    expect(page.locator("[data-numbers=leaving] p")).to_have_text("9")
    expect(page.locator("[data-numbers=joining] p")).to_have_text("7, 8")
    assert layout_faults(page) == []
    press(page, "Import it")
    expect(page.get_by_text("Herd list imported.")).to_be_visible()
    cows = client.get("/v1/cows").json()["items"]
    assert [(cow["number"], cow["status"]) for cow in cows] == [("7", "dry"), ("8", "youngstock")]
