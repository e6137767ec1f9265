"""Where requests may go: private addresses, proxies and certificates."""

import shutil
import ssl
import subprocess

import pytest

from kcdwatch.ingest.ssrf import is_public_address
from tests.fetch.server import generate_paragraphs, make_redirect, render_page, render_rss

PRIVATE = [
    "127.0.0.1", "10.1.2.3", "172.16.0.1", "192.168.1.1", "169.254.1.1", "100.64.0.1", "0.0.0.0",
    "224.0.0.1", "255.255.255.255", "::1", "::", "fe80::1%eth0", "fd00::1", "ff02::1",
    "::ffff:127.0.0.1", "::ffff:10.0.0.1", "::127.0.0.1", "64:ff9b::10.0.0.1", "2002:a00:1::",
]  # fmt: skip
PUBLIC = ["93.184.216.34", "2606:2800:220:1::1", "::ffff:93.184.216.34", "64:ff9b::93.184.216.34"]


def test_only_global_addresses_are_public():
    assert list(filter(is_public_address, PRIVATE + PUBLIC)) == PUBLIC


@pytest.fixture
def private_site(create_site):
    """A server in the user's own network that no listed feed is on."""
    server = create_site()
    server.publish_articles("/secret")
    return server


def test_links_and_redirects_reach_no_other_private_server(
    site, private_site, run_fetch, get_stored_items
):
    by_name = private_site.url.replace("127.0.0.1", "localhost")
    site["/moved"] = make_redirect(f"{private_site.url}/secret")
    site["/feed"] = render_rss(f"{private_site.url}/secret", f"{by_name}/secret", "/moved")
    run_fetch(site.feed)
    assert get_stored_items("state") == ["failed"] * 3
    assert all("private address" in detail for detail in get_stored_items("detail"))
    assert private_site.requests == []


def test_feed_and_robots_redirects_reach_no_other_private_server(
    site, private_site, run_fetch, get_stored_items
):
    site["/moved"] = make_redirect(private_site.feed)
    site["/"] = render_page(
        [], f'<link rel="alternate" type="application/rss+xml" href="{private_site.feed}">'
    )
    site["/robots.txt"] = make_redirect(f"{private_site.url}/secret")
    result = run_fetch(f"{site.url}/moved", site.url, site.publish_articles("/a"))
    assert result.stderr.count("private address") == 2
    assert get_stored_items("state") == ["stored"]
    assert private_site.requests == []


def test_one_listed_private_feed_does_not_open_its_server_to_another(
    site, private_site, run_fetch, get_stored_items
):
    site["/feed"] = render_rss(f"{private_site.url}/admin")
    run_fetch(private_site.feed, site.feed)
    assert get_stored_items("state") == ["stored", "failed"]
    assert private_site.get_requests("/admin") == []


def test_a_name_that_turns_private_after_its_check_is_refused_on_connecting(
    site, private_site, run_fetch, get_stored_items, monkeypatch
):
    async def skip_check(host):
        pass

    monkeypatch.setattr("kcdwatch.ingest.http.check_host", skip_check)
    site["/feed"] = render_rss(private_site.url.replace("127.0.0.1", "localhost") + "/secret")
    run_fetch(site.feed)
    assert "private address" in get_stored_items("detail")[0]
    assert private_site.requests == []


def test_a_redirect_to_a_file_is_refused(site, run_fetch, get_stored_items, tmp_path):
    (local := tmp_path / "page.html").write_text(render_page(generate_paragraphs(1)))
    site["/a"] = make_redirect(local.as_uri())
    run_fetch(site.publish_articles("/a"))
    [article] = get_stored_items()
    assert (article["state"], article["paragraphs"]) == ("failed", [])


@pytest.mark.parametrize("variable", ["http_proxy", "HTTP_PROXY", "ALL_PROXY"])
def test_proxy_variables_are_used(site, run_fetch, get_stored_items, monkeypatch, variable):
    monkeypatch.setenv(variable, site.url)
    site["http://feeds.test/feed"] = render_rss("http://news.test/a")
    site["http://news.test/a"] = render_page(generate_paragraphs(1))
    run_fetch("http://feeds.test/feed")
    assert get_stored_items("paragraphs") == [generate_paragraphs(1)]


def test_no_proxy_exempts_a_host(site, proxy, run_fetch, get_stored_items, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    run_fetch(site.publish_articles("/a"))
    assert (get_stored_items("state"), proxy.requests) == (["stored"], [])


def test_a_proxy_is_not_asked_for_a_private_address(
    proxy, private_site, run_fetch, get_stored_items
):
    proxy["http://news.test/feed"] = render_rss(f"{private_site.url}/secret")
    run_fetch("http://news.test/feed")
    assert get_stored_items("state") == ["failed"]
    assert len(proxy.requests) == 1


def test_an_unusable_proxy_is_one_clear_error(site, run_fetch, monkeypatch):
    monkeypatch.setenv("http_proxy", site.url.replace("http", "gopher"))
    [line] = run_fetch(site.publish_articles("/a"), status=2).stderr.splitlines()
    assert line.startswith("error: Cannot use the proxy")


@pytest.fixture
def tls_site(create_site):
    if not shutil.which("openssl"):
        pytest.skip("needs openssl to make a certificate")
    command = (
        "openssl req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem "
        "-subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    )
    subprocess.run(command.split(), check=True, capture_output=True)
    ssl_context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    ssl_context.load_cert_chain("cert.pem", "key.pem")
    return create_site(ssl_context)


def test_private_feed_may_move_to_https(site, tls_site, run_fetch, get_stored_items, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", "cert.pem")
    site["/feed"] = make_redirect(tls_site.publish_articles("/a"))
    run_fetch(site.feed)
    assert get_stored_items("state") == ["stored"]


def test_certificates_are_checked(tls_site, run_fetch, get_stored_items, monkeypatch):
    site = tls_site
    assert "CERTIFICATE_VERIFY_FAILED" in run_fetch(site.publish_articles("/a"), status=1).stderr
    assert site.requests == []
    monkeypatch.setenv("SSL_CERT_FILE", "cert.pem")
    run_fetch()
    assert get_stored_items("state") == ["stored"]
