"""One HTTP request, bounded in address, time and size."""

import asyncio
import os
import socket
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial

import aiohttp
from yarl import URL

from etl.fetch import guard
from etl.fetch.environment import Passwords, Proxies
from etl.fetch.reading import Purpose
from etl.fetch.responses import SNIFFED_BYTES, FetchError, Response
from etl.settings.fetch import FetchOptions

_HEADER_BYTES = 1 << 16
# The body of an error or a redirect is not needed, but reading a short one keeps the connection usable.
_ERROR_BODY_BYTES = 1 << 16
_ERROR_BODY_SECONDS = 1


class Wire:
    def __init__(self, options: FetchOptions) -> None:
        self._options = options
        self.passwords = Passwords()
        self._proxies = Proxies()
        self._direct = self._session(partial(guard.guarded_socket, allow_private=options.allow_private))
        self._proxied = self._session(None)  # connects only to the user's own proxy, which may well be private

    def _session(self, socket_factory: aiohttp.SocketFactoryType | None) -> aiohttp.ClientSession:
        return aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, ttl_dns_cache=300, socket_factory=socket_factory),
            headers={"User-Agent": self._options.user_agent, "Accept-Encoding": "gzip, deflate, br, zstd"},
            cookie_jar=aiohttp.DummyCookieJar(),
            timeout=aiohttp.ClientTimeout(),
            auto_decompress=False,
            max_line_size=_HEADER_BYTES,
            max_field_size=_HEADER_BYTES,
            middlewares=[_send_once],
        )

    async def close(self) -> None:
        await self._direct.close()
        await self._proxied.close()

    async def get(self, url: URL, purpose: Purpose, headers: dict[str, str]) -> Response:
        proxy = self._proxies.for_url(url)
        headers = {"Accept": purpose.accept, **headers, **self.passwords.headers(url)}
        try:
            async with asyncio.timeout(self._options.fetch_timeout):
                if proxy:
                    await self._judge_name(url)
                session = self._proxied if proxy else self._direct
                async with session.get(url, headers=headers, proxy=proxy, allow_redirects=False) as reply:
                    return await _read(reply, str(url), purpose)
        except TimeoutError:
            raise FetchError(f"timeout: no whole response in {self._options.fetch_timeout:g} s") from None
        except (aiohttp.ClientError, aiohttp.http.HttpProcessingError, OSError, ValueError) as error:
            raise _explained(error) from None

    async def _judge_name(self, url: URL) -> None:
        """Behind a proxy the address connected to is out of sight, so judge what the name resolves to here."""
        with suppress(socket.gaierror):  # in some networks only the proxy has DNS
            for *_, address in await asyncio.get_running_loop().getaddrinfo(url.raw_host, url.port):
                if reason := guard.refusal(str(address[0]), self._options.allow_private):
                    raise FetchError(reason)


async def _send_once(request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType) -> aiohttp.ClientResponse:
    """On these errors aiohttp would send the request again at once, without the host's delay."""
    try:
        return await send(request)
    except (aiohttp.ClientOSError, aiohttp.ServerDisconnectedError) as error:
        raise _explained(error) from None


async def _read(reply: aiohttp.ClientResponse, url: str, purpose: Purpose) -> Response:
    headers = [(name.decode("latin-1"), value.decode("latin-1").strip()) for name, value in reply.raw_headers]
    phrase = (reply.reason or "").encode("ascii", "ignore").decode()
    response = Response(url, datetime.now(UTC), reply.status, phrase, headers)
    body = bytearray()
    if response.ok:
        await _read_up_to(reply, body, SNIFFED_BYTES)
        response.body = bytes(body)
        response.whole = purpose.wants(response.header("content-type"), response.first_bytes)
        declared = reply.content_length or 0
        if response.whole and (declared > purpose.limit or await _read_up_to(reply, body, purpose.limit + 1)):
            raise FetchError(f"too large: over {purpose.limit:,} bytes")
    elif not reply.content.at_eof():
        response.whole = False
        with suppress(TimeoutError, aiohttp.ClientError):
            async with asyncio.timeout(_ERROR_BODY_SECONDS):
                response.whole = not await _read_up_to(reply, body, _ERROR_BODY_BYTES)
    response.body = bytes(body)
    return response


async def _read_up_to(reply: aiohttp.ClientResponse, body: bytearray, size: int) -> bool:
    """Return whether `body` has reached that size."""
    while len(body) < size and (part := await reply.content.readany()):
        body += part
    return len(body) >= size


def _explained(error: Exception) -> FetchError:
    """In our own words, since the library's quote URLs, and with them a proxy's password."""
    match error:
        case aiohttp.ClientHttpProxyError():
            return FetchError(f"proxy: it answered {error.status}", transient=error.status >= 500)
        case aiohttp.ClientProxyConnectionError():
            return FetchError("proxy: cannot connect to it", transient=True)
        case aiohttp.ClientConnectorCertificateError():
            return FetchError(f"tls: {getattr(error.certificate_error, 'verify_message', 'bad certificate')}")
        case aiohttp.ClientSSLError():
            return FetchError("tls: the handshake failed")
        case aiohttp.ClientConnectorDNSError():
            return FetchError("dns: the host's name does not resolve", transient=error.errno == socket.EAI_AGAIN)
        case aiohttp.ClientConnectorError() if refusals := [
            reason for reason in (guard.PRIVATE, guard.RESERVED) if reason in str(error.os_error)
        ]:
            return FetchError(refusals[0])
        case OSError() if error.errno:
            return FetchError(f"connection: {os.strerror(error.errno).lower()}", transient=True)
        case aiohttp.ClientPayloadError() | aiohttp.ClientConnectionError() | OSError():
            return FetchError("connection: lost before the response was whole", transient=True)
        case ValueError():
            return FetchError("bad URL: its host or port is not valid")
        case _:
            return FetchError("bad response: not valid HTTP")
