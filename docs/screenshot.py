"""Write report.png from the real HTML report on a file of articles. Needs `chromium` on the PATH.

    python docs/screenshot.py ARTICLES.jsonl [--db FILE]

The image has only the header and the chart of outlets, so that it quotes no article.
"""

import argparse
import io
import subprocess
import tempfile
from pathlib import Path

from lxml import html
from PIL import Image, ImageOps

import kcdwatch
from kcdwatch.report.render.html import write_html

IMAGE_PATH = Path(__file__).with_name("report.png")
MIN_ARTICLES = 8
WINDOW_SIZE = "1100,3000"
MARGIN_PIXELS = 24


def render_chart(database: Path) -> str:
    stream = io.StringIO()
    write_html(kcdwatch.build_report(database, min_articles=MIN_ARTICLES), stream)
    page = html.fromstring(stream.getvalue())
    for element in page.xpath("//body/section[1]/following-sibling::*"):
        element.drop_tree()
    return html.tostring(page, encoding="unicode", doctype="<!doctype html>")


def write_screenshot(page_path: Path) -> None:
    raw_path = page_path.with_suffix(".png")
    # Chromium's sandbox refuses to start as root. The page is local and has no script.
    options = ["--headless", "--no-sandbox", "--disable-background-networking", "--hide-scrollbars"]
    options += [f"--window-size={WINDOW_SIZE}", f"--screenshot={raw_path}"]
    options.append(f"--user-data-dir={page_path.parent / 'profile'}")
    subprocess.run(["chromium", *options, page_path.as_uri()], check=True, capture_output=True)
    image = Image.open(raw_path).convert("RGB")
    content = image.crop(ImageOps.invert(image).getbbox())
    ImageOps.expand(content, MARGIN_PIXELS, "white").save(IMAGE_PATH, optimize=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("articles", type=Path)
    parser.add_argument("--db", type=Path, help="a database that is kept and reused")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as directory:
        database = options.db or Path(directory, "articles.db")
        kcdwatch.import_articles(database, options.articles)
        kcdwatch.classify_articles(database)
        page_path = Path(directory, "report.html")
        page_path.write_text(render_chart(database), "utf-8")
        write_screenshot(page_path)


if __name__ == "__main__":
    main()
