"""The manual: its commands print what it shows, and its links lead somewhere."""

import re
import unittest

from harness import in_parallel
from pages import ROOT, follow, steps_in

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]
# The suites of those names follow them, with a Python that has the packages.
FOLLOWED_ELSEWHERE = {"python.md", "triton.md"}


def prose_of(page):
    return re.sub(r"^ *```.*?^ *```", "", page.read_text(), flags=re.MULTILINE | re.DOTALL)


def anchors_in(page):
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


class Manual(unittest.TestCase):
    def test_commands(self):
        pages = [page for page in PAGES if steps_in(page) and page.name not in FOLLOWED_ELSEWHERE]
        in_parallel(self, lambda page: follow(self, page), pages)

    def test_links(self):
        for page in PAGES:
            for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose_of(page)):
                with self.subTest(page=page.name, link=f"{path}#{anchor}"):
                    target = page.parent / path if path else page
                    self.assertTrue(target.exists())
                    self.assertTrue(not anchor or anchor in anchors_in(target))


if __name__ == "__main__":
    unittest.main()
