"""The way to an API server: its proxy and its TLS, chosen as kubectl chooses them.

The client library's own pool differs from client-go (v0.34, `transport/transport.go`) in each of the points below.
"""

import contextlib
import ipaddress
import re
import ssl
import urllib.parse
import urllib.request
from typing import Any

import kubernetes
import urllib3

from efa_stack.core import text


class UnusableError(Exception):
    """A kubeconfig entry or a variable gives no route. The message holds no password."""


class Route:
    def __init__(self, configuration: Any) -> None:
        server = _parsed(configuration.host, "the server's URL")
        self.server = _without_login(configuration.host)
        self.login = urllib3.make_headers(basic_auth=_login(server))
        """The header for a user and password in the server's URL."""
        proxy = configuration.proxy or proxy_from_environment(configuration.host)
        self.proxy = _without_login(proxy) if proxy else None
        self.pool = _pool(proxy, _tls(configuration), configuration)

    def __str__(self) -> str:
        return text.printable(f"{self.server}, through the proxy {self.proxy}," if self.proxy else self.server)


def proxy_from_environment(server: str) -> str | None:
    """As in Go's `net/http/httpproxy`: no ALL_PROXY, never for loopback, and HTTP where no scheme is given."""
    url = urllib3.util.parse_url(server)
    proxies = urllib.request.getproxies_environment()
    proxy = proxies.get(url.scheme or "http")
    if not proxy or _is_loopback(url.host or ""):
        return None
    if kubernetes.client.rest.should_bypass_proxies(_without_login(server), proxies.get("no", "")):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


def _is_loopback(host: str) -> bool:
    with contextlib.suppress(ValueError):
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    return host == "localhost"


def _tls(configuration: Any) -> ssl.SSLContext:
    try:
        context = ssl.create_default_context(cafile=configuration.ssl_ca_cert)
    except OSError as error:
        raise UnusableError(f"its certificate-authority is not a PEM certificate: {error}") from None
    # Python 3.13 turned on the strict checks, which refuse the CA of an old EKS cluster for its lack of a key
    # identifier. Go makes none of them, and trusts a listed CA that is not a root (`crypto/x509/verify.go`).
    context.verify_flags = (context.verify_flags | ssl.VERIFY_X509_PARTIAL_CHAIN) & ~ssl.VERIFY_X509_STRICT
    if not configuration.verify_ssl:
        context.check_hostname = False
        context.verify_mode = ssl.CERT_NONE
    if configuration.cert_file:
        try:
            # With no password given, OpenSSL would ask the terminal for one.
            context.load_cert_chain(configuration.cert_file, configuration.key_file, password="")
        except OSError as error:
            raise UnusableError(f"its client-certificate and client-key are not a PEM pair: {error}") from None
    return context


def _pool(proxy: str | None, tls: ssl.SSLContext, configuration: Any) -> urllib3.PoolManager:
    options: dict[str, Any] = {"ssl_context": tls, "maxsize": configuration.connection_pool_maxsize}
    if configuration.tls_server_name:
        options["server_hostname"] = configuration.tls_server_name
    if not proxy:
        return urllib3.PoolManager(**options)
    url = _parsed(proxy, "the proxy's URL")
    if url.scheme in ("http", "https"):
        login = urllib3.make_headers(proxy_basic_auth=_login(url))
        return urllib3.ProxyManager(_without_login(proxy), proxy_headers=login, proxy_ssl_context=tls, **options)
    if url.scheme in ("socks5", "socks5h"):
        from urllib3.contrib import socks

        user, _, password = (_login(url) or "").partition(":")
        # Go lets the proxy resolve the server's name, which urllib3 does only for socks5h.
        return socks.SOCKSProxyManager(f"socks5h://{url.netloc}", user or None, password or None, **options)
    raise UnusableError("the proxy's URL must start with http://, https:// or socks5://")


def _parsed(url: str, name: str) -> urllib3.util.Url:
    # The parser's error quotes the URL.
    with contextlib.suppress(urllib3.exceptions.LocationParseError):
        parsed = urllib3.util.parse_url(url)
        if parsed.host and "@" not in f"{parsed.path}{parsed.query}{parsed.fragment}":
            return parsed
    raise UnusableError(f"{name} is not valid. In a password, write / as %2F, ? as %3F and # as %23")


def _login(url: urllib3.util.Url) -> str | None:
    if not url.auth:
        return None
    user, _, password = url.auth.partition(":")
    return f"{urllib.parse.unquote(user)}:{urllib.parse.unquote(password)}"


def _without_login(url: str) -> str:
    return re.sub(r"^(\w+://)?.*@", r"\1", url)
