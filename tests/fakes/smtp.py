"""A real SMTP server on loopback, which wants TLS and a login."""

import asyncio
import ssl
import threading
from datetime import UTC, datetime
from email import message_from_bytes, policy
from ipaddress import ip_address

from aiosmtpd.smtp import SMTP, AuthResult
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec


class FakeSmtp:
    """with FakeSmtp(tmp_path) as smtp:    # connect with smtp.bot_environment()
    assert smtp.messages[0]["Subject"]      # and smtp.recipients[0], from the envelope
    """

    USER, PASSWORD = "whyred", "fake-smtp-password"

    def __init__(self, folder, security="starttls"):
        self.security, self.ca_bundle = security, folder / "smtp.pem"
        self.messages, self.recipients, self.logins = [], [], []
        self.unknown = set()  # addresses that it refuses
        self.verdict = "250 OK"  # on a message. None keeps it, and hangs up with no answer
        self._tls = _certify(self.ca_bundle, folder / "smtp.key")

    def __enter__(self):
        self._loop = asyncio.new_event_loop()
        tls = self._tls if self.security == "tls" else None
        self._server = self._loop.run_until_complete(self._loop.create_server(self._session, "127.0.0.1", 0, ssl=tls))
        self.port = self._server.sockets[0].getsockname()[1]
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        return self

    def __exit__(self, *error):
        asyncio.run_coroutine_threadsafe(self._close(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def bot_environment(self):
        named = {"HOST": "127.0.0.1", "PORT": self.port, "SENDER": "whyred@example.com", "SECURITY": self.security}
        if self.security != "none":
            named |= {"USER": self.USER, "PASSWORD": self.PASSWORD, "CA_BUNDLE": self.ca_bundle}
        return {f"WHYRED_EMAIL_{name}": str(value) for name, value in named.items()}

    async def handle_RCPT(self, server, session, envelope, address, options):  # noqa: N802
        if self.security != "none" and not session.authenticated:
            return "530 5.7.0 Authentication required"
        if address in self.unknown:
            return "550 5.1.1 No such user"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):  # noqa: N802
        if self.verdict in (None, "250 OK"):
            self.messages.append(message_from_bytes(envelope.content, policy=policy.default))
            self.recipients.append(envelope.rcpt_tos)
        if self.verdict is None:
            server.transport.abort()
        return self.verdict or "250 OK"

    async def _close(self):
        self._server.close()
        sessions = asyncio.all_tasks() - {asyncio.current_task()}
        for session in sessions:
            session.cancel()
        await asyncio.gather(*sessions, return_exceptions=True)

    def _session(self):
        upgrades = self.security == "starttls"
        return SMTP(
            self,
            hostname="smtp.example.com",
            tls_context=self._tls if upgrades else None,
            require_starttls=upgrades,
            auth_require_tls=upgrades,  # without TLS it takes a login in clear, so that a test would see one
            authenticator=self._log_in,
            loop=self._loop,
        )

    def _log_in(self, server, session, envelope, mechanism, given):
        self.logins.append(given.login.decode())
        return AuthResult(success=tuple(given) == (self.USER.encode(), self.PASSWORD.encode()), handled=False)


def _certify(certificate, key_file):
    key, pem = ec.generate_private_key(ec.SECP256R1()), serialization.Encoding.PEM
    name = x509.Name.from_rfc4514_string("CN=Fake SMTP")
    valid = datetime(2020, 1, 1, tzinfo=UTC), datetime(2120, 1, 1, tzinfo=UTC)
    unsigned = x509.CertificateBuilder(name, name, key.public_key(), 1, *valid).add_extension(
        x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))]), critical=False
    )
    certificate.write_bytes(unsigned.sign(key, hashes.SHA256()).public_bytes(pem))
    key_file.write_bytes(key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()))
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key_file)
    return context
