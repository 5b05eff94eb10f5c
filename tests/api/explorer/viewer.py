"""Using the page as a person does, and the words in which it gives times."""

from urllib.parse import parse_qsl, urlencode, urlsplit

from playwright.sync_api import expect

DESKTOP, PHONE = {"width": 1280, "height": 800}, {"width": 390, "height": 844}
_SETTLED = """() => document.querySelector("#live.live") && !document.querySelector("[aria-busy=true]")
    && document.querySelector("main:not([hidden]), #empty:not([hidden])")"""


class Viewer:
    """One tab on one server. Each action returns once every panel has its answer."""

    def __init__(self, page, url):
        self.page, self.url = page, url

    def __call__(self, selector, **options):
        return self.page.locator(selector, **options)

    def visit(self, mem, **query):
        self.page.goto(f"{self.url}/?{urlencode({'space': mem.name, **query})}")
        self.settle()

    def settle(self):
        self.page.wait_for_function(_SETTLED, polling=25)

    def ask(self, question):
        self.page.get_by_label("Question").fill(question)
        self.page.keyboard.press("Enter")
        self.settle()

    def click(self, target):
        """A locator, or the whole name of a button."""
        if isinstance(target, str):
            target = self.page.get_by_role("button", name=target, exact=True)
        target.click()
        self.settle()

    def open_all(self, within):
        """Opens every "and 10 more" there."""
        while (opener := self(f"{within} .more")).count():
            self.click(opener.first)

    def choose_length(self, name):
        self.page.get_by_label("Length of the period").select_option(label=name)
        self.settle()

    def choose_day(self, day):
        self.page.get_by_label("Day", exact=True).fill(day)
        self.settle()

    def ids(self, selector):
        return self(selector).evaluate_all("all => all.map(each => each.dataset.id)")

    def texts(self, selector):
        return self(selector).all_text_contents()

    def boxes(self, selector):
        return self(selector).evaluate_all("all => all.map(each => each.getBoundingClientRect().toJSON())")

    def figures(self, within):
        """The table behind a chart, as pairs of a name and a figure."""
        if not self(f"{within} .figure").count():
            self(f"{within} .chart summary").click()
        expect(self(f"{within} .figure").first).to_be_visible()
        self.open_all(f"{within} .chart")
        return list(zip(self.texts(f"{within} .figure span"), self.texts(f"{within} .figure b"), strict=True))

    @property
    def address(self):
        return dict(parse_qsl(urlsplit(self.page.url).query))


def date_of(time):
    return f"{time.day} {time:%b %Y}"


def moment_of(time):
    return f"{date_of(time)}, {time:%H:%M}"


def overlap(a, b):
    return (
        a["left"] < b["right"]
        and b["left"] < a["right"]
        and a["top"] < b["bottom"]
        and b["top"] < a["bottom"]
    )


def lies_within(box, outer):
    return all(
        outer[low] <= box[low] and box[high] <= outer[high]
        for low, high in (("left", "right"), ("top", "bottom"))
    )
