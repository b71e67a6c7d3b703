"""Every view in headless Chromium."""

import csv

import openpyxl
import pytest

from tests.explorer.helpers import (
    ABSTRACT,
    APPLICATION,
    CLAIMS,
    JAPANESE,
    MARKUP,
    OWN_APPLICATIONS,
    PARTY,
    PATENT,
    frame,
)

VIEWS = [
    "/",
    "/search?q=gadget",
    f"/patents/{PATENT}",
    "/shortlist",
    "/shortlist?words=gadget",
    f"/applications/{APPLICATION}",
    f"/applications/{JAPANESE}",
    "/groups?a_class=H",
    "/groups?score=patentability&a_class=G",
    "/firms",
    "/examiners",
    "/draft",
    "/patents/1",
]
UNNAMED = """[...document.querySelectorAll('input:not([type=hidden]), select, textarea, svg')]
    .filter(e => !e.labels?.length && !e.ariaLabel && !e.ariaHidden).map(e => e.outerHTML)"""


def text(page, selector="main"):
    return " ".join(page.inner_text(selector).split())


def press(page, key):
    with page.expect_navigation():
        page.keyboard.press(key)


def follow(page, name, role="link"):
    with page.expect_navigation():
        page.get_by_role(role, name=name).first.click()


@pytest.mark.parametrize("address", VIEWS)
def test_each_view_fits_a_phone_names_its_controls_and_says_what_it_shows(page, address):
    page.set_viewport_size({"width": 320, "height": 640})
    page.goto(address)
    page.evaluate("document.querySelectorAll('details').forEach(e => e.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") == 320
    assert page.evaluate(UNNAMED) == []
    assert page.locator("h1").count() == 1
    assert "Simulated data" in text(page, "body")
    if "3 years" in text(page):
        assert "Probabilities of a recorded commercial licence" in text(page)
    assert page.locator("main img, main i, main script").count() == 0


def test_markup_in_titles_names_claims_and_queries_is_shown_as_text(page):
    page.goto("/")
    page.get_by_role("searchbox").fill("<b>Gadget</b>")
    press(page, "Enter")
    assert page.get_by_role("searchbox").input_value() == "<b>Gadget</b>"
    assert page.get_by_role("link", name=MARKUP).count() == 2
    follow(page, MARKUP)
    assert (text(page, "h1"), page.title()) == (MARKUP, "US 9,990,001 · patent-spark")
    follow(page, PARTY)
    assert text(page, "h1") == page.get_by_label("Owner").input_value() == PARTY
    assert page.locator("tbody tr").count() == 1

    page.goto(f"/applications/{APPLICATION}")
    assert text(page, "h1") == MARKUP
    assert "A <script>valve</script>." in text(page, "#claims")
    follow(page, PARTY)
    assert f"A: {PARTY}" in text(page, "#group-a")
    assert "Applications 1 " in text(page, "#group-a")


def test_a_patent_is_reached_and_left_by_keyboard_alone(page, explored):
    best = frame(explored, "scores").nlargest(1, "p_3y").iloc[0]
    page.goto("/")
    page.keyboard.press("Tab")
    assert text(page, ":focus") == "Skip to the content"
    page.keyboard.press("Enter")
    page.keyboard.press("Tab")
    page.keyboard.type(f"US {int(best.patent_id):,} B2")
    press(page, "Enter")
    assert page.url.endswith(f"/patents/{best.patent_id}")
    assert f"Within 3 years {best.p_3y:.1%}" in text(page, "#chances")
    assert f"{best.p_5y:.1%}" in page.get_attribute("#chances svg", "aria-label")
    assert best.reasons[0]["text"] in text(page, "#reasons")
    assert page.locator("#comparables li a").count() == 5
    assert page.locator("#candidates li a").count() > 0
    assert "reel" in text(page, "#conveyances")

    while page.locator("#comparables :focus").count() == 0:
        page.keyboard.press("Tab")
    assert page.evaluate("getComputedStyle(document.activeElement).outlineStyle") == "solid"
    press(page, "Enter")
    assert "no score: it already has a recorded commercial licence" in text(page)


def test_the_curve_is_drawn_where_its_axis_says(page, server):
    page.goto(f"/patents/{PATENT}")
    ticks = page.locator("#chances text.y").all_text_contents()
    chart = page.locator("#chances svg").bounding_box()
    dots = [dot.bounding_box() for dot in page.locator("#chances circle.one").all()]
    scores, top = server.json(f"/patents/{PATENT}"), float(ticks[-1].rstrip("%")) / 100
    for years, dot in zip((1, 3, 5), dots, strict=True):
        across = (dot["x"] + dot["width"] / 2 - chart["x"]) / chart["width"]
        up = 1 - (dot["y"] + dot["height"] / 2 - chart["y"]) / chart["height"]
        assert (across, up) == pytest.approx((years / 5, scores[f"p_{years}y"] / top), abs=0.005)


def test_a_shortlist_is_filtered_sorted_paged_and_downloaded(page, server):
    page.goto("/shortlist")
    page.get_by_label("Class").fill("h")
    page.get_by_label("Granted from").fill("2015")
    follow(page, "Apply", "button")
    follow(page, "Granted")
    follow(page, "Granted")
    follow(page, "Next")
    wanted = server.json(
        "/shortlist", cpc="H", granted_from=2015, sort="grant_date", order="ascending", page=2
    )
    assert page.locator("tbody a").all_inner_texts() == [p["title"] for p in wanted["patents"]]

    with page.expect_download() as download:
        page.get_by_role("link", name="Download CSV").click()
    rows = list(csv.DictReader(download.value.path().open(encoding="utf-8-sig")))
    assert len(rows) == wanted["count"]
    assert [row["patent_id"] for row in rows[25:50]] == [p["patent_id"] for p in wanted["patents"]]
    assert f"'{MARKUP}" in [row["title"] for row in rows]
    assert "simulated" in download.value.suggested_filename

    follow(page, "This page as JSON")
    assert wanted["patents"][0]["title"] in text(page, "body")


def test_an_upload_keeps_every_row_and_its_own_columns(page):
    rows = f"ref,patent number,abstract\n=1+1,EP123456,\nb,,{ABSTRACT}\nc,US{PATENT}B2,\n"
    page.goto("/shortlist")
    page.get_by_text("Rank a portfolio of your own").click()
    file = {"name": "<i>ours.csv", "mimeType": "text/csv", "buffer": rows.encode()}
    page.get_by_label("Portfolio file").set_input_files(file)
    follow(page, "Upload and rank", "button")
    page.goto(page.url)
    assert text(page, "h1") == "<i>ours.csv"
    assert page.locator("tbody a").all_inner_texts() == [MARKUP]
    assert "in 3 years" in text(page, "#others")
    assert "it is not a US document" in text(page, "#others")

    with page.expect_download() as download:
        page.get_by_role("link", name="Download Excel").click()
    sheet = openpyxl.load_workbook(download.value.path().open("rb")).active
    cells = [(cell.value, cell.data_type) for cell in sheet["A"]]
    assert cells == [("ref", "s"), ("c", "s"), ("=1+1", "s"), ("b", "s")]


def test_an_application_shows_its_scores_its_claim_tree_and_every_feature(page, explored):
    scores = frame(explored, "patentability").set_index(["application_id", "model"]).score
    page.goto("/applications/19/990,001")
    assert "Result Granted Filed 3 Feb 2015" in text(page)
    for label, model in (("Best model", "best"), ("M01", "m01"), ("M05", "m05")):
        assert f"{label} {scores[APPLICATION, model]:.1%}" in text(page, "#chances")

    numbers = page.locator("#claims summary b")
    assert numbers.all_inner_texts() == ["1", "2", "4", "5", "3"]
    one, two, four, five, three = (number.bounding_box()["x"] for number in numbers.all())
    assert one == three < two == five < four

    assert page.locator("#word-age svg").count() == 1
    assert page.locator("#features svg").count() == 39
    marker = page.locator("#claim_count circle").bounding_box()
    tick = page.locator("#claim_count text.x", has_text="5").first.bounding_box()
    assert marker["x"] + marker["width"] / 2 == pytest.approx(tick["x"] + tick["width"] / 2, abs=1)


@pytest.mark.parametrize("words", ["排熱 制御", "架空工業", "特願２０１５－１２３４５６"])  # noqa: RUF001
def test_japanese_is_found_by_title_applicant_and_number(page, words):
    title, applicant = (OWN_APPLICATIONS[1][name] for name in ("title", "applicant"))
    page.goto("/")
    page.get_by_role("searchbox").fill(words)
    press(page, "Enter")
    assert (applicant if words in applicant else title) in text(page)
    if words.startswith("特願"):
        assert page.get_attribute("h1", "lang") == "ja"
        assert "depends on 1" in text(page, "#claims")


@pytest.mark.parametrize(
    ("tab", "years"), [("Licensing", "Granted"), ("Chance of a grant", "Filed")]
)
def test_two_groups_are_compared(page, server, tab, years):
    page.goto("/groups")
    follow(page, tab)
    page.get_by_role("group", name="Group A").get_by_label("Until").fill("2011")
    page.get_by_role("group", name="Group B").get_by_label(f"{years} from").fill("2012")
    follow(page, "Compare", "button")
    score = "licensing" if tab == "Licensing" else "patentability"
    wanted = server.json("/groups", score=score, a_until=2011, b_from=2012)
    for side, group in zip("ab", wanted["groups"], strict=True):
        assert f" {group['count']:,} " in text(page, f"#group-{side}")
        assert page.locator(f"#group-{side} rect").count() == sum(map(bool, group["shares"]))
    assert "percentage points" in text(page, "#comparison")


@pytest.mark.parametrize("view", ["Firms", "Examiners"])
def test_one_grant_out_of_one_is_not_called_remarkable(page, view):
    page.goto("/")
    follow(page, view)
    assert page.locator("#chart circle").count() == page.locator("tbody tr").count() > 5
    page.get_by_label("Name").fill("o'hara")
    follow(page, "Apply", "button")
    assert text(page, "tbody").startswith(f"{PARTY} 1 100.0% 21\N{EN DASH}100%")
    assert "Within chance" in text(page, "tbody")


def test_a_draft_gets_both_scores_and_comes_back_as_it_was_typed(page, server):
    draft = {"title": f"</textarea>{MARKUP}", "abstract": ABSTRACT, "claims": CLAIMS}
    page.goto("/draft")
    for name, value in draft.items():
        page.get_by_label(name).fill(value)
    follow(page, "Score the draft", "button")
    wanted = server.http.post("/api/draft", json=draft).json()
    assert page.url == f"{server.url}/draft"
    assert f"{wanted['patentability']['scores']['best']:.1%}" in text(page, "#patentability")
    assert wanted["patentability"]["factors"][0]["label"] in text(page, "#patentability")
    assert "Probabilities of a recorded" in text(page, "#licensing")
    assert {name: page.input_value(f"[name={name}]") for name in draft} == draft


def test_what_is_missing_or_too_large_gets_a_page_that_says_so(page, empty):
    for address, words in {
        "/patents/<b>1": "holds no US patent numbered “<b>1”",
        "/applications/1": "No such application",
        "/search?q=zzzz": "Nothing was found",
        "/shortlist?owner=hara": "Did you mean",
        "/shortlist?cpc=chemistry": "such as H, H04 or H04L",
        f"{empty.url}/": "This workspace holds nothing yet",
        f"{empty.url}/shortlist": "patent-spark run PATH",
        f"{empty.url}/examiners": "patent-spark patentability PATH",
    }.items():
        page.goto(address)
        assert words in text(page)

    page.goto("/shortlist")
    page.get_by_text("Rank a portfolio of your own").click()
    file = {"name": "big.csv", "mimeType": "text/csv", "buffer": b"7" * 3_000_000}
    page.get_by_label("Portfolio file").set_input_files(file)
    follow(page, "Upload and rank", "button")
    assert "at most 1 MB, and this is 3.0 MB" in text(page)


def test_the_page_is_dark_where_the_system_is(page):
    brightness = "+getComputedStyle(document.body).{}.match(/\\d+/)[0]".format
    page.goto("/")
    assert page.evaluate(brightness("color")) < 50 < page.evaluate(brightness("backgroundColor"))
    page.emulate_media(color_scheme="dark")
    assert page.evaluate(brightness("backgroundColor")) < 50 < page.evaluate(brightness("color"))
