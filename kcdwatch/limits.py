"""Limits on untrusted input, each well above normal use. docs/fetching.md lists them."""

MEGABYTE = 1_000_000

MAX_FEED_BYTES = 10 * MEGABYTE
MAX_PAGE_BYTES = 8 * MEGABYTE
MAX_ROBOTS_BYTES = 1 * MEGABYTE
MAX_FEED_LIST_BYTES = 5 * MEGABYTE
MAX_IMPORT_BYTES = 10_000 * MEGABYTE
# Uncompressed. A workbook's strings are all held in memory.
MAX_WORKBOOK_BYTES = 500 * MEGABYTE
MAX_ROW_CHARACTERS = 8_000_000

MAX_REDIRECTS = 10
# Requests for one article: its pages, and redirects by <meta> or script.
MAX_ARTICLE_PAGES = 20
MAX_FEED_ITEMS = 5000
MAX_PAGE_TAGS = 100_000
MAX_PARAGRAPHS = 2000
MAX_ARTICLE_CHARACTERS = 400_000
MAX_TITLE_CHARACTERS = 500
MAX_URL_CHARACTERS = 4000
# Feeds and pages write "no date" as the start of the Unix epoch, or of the calendar.
MIN_PUBLISHED_YEAR = 1971
# For parsing one feed or page.
PARSE_TIMEOUT_SECONDS = 30
