"""Sends a digest as one email, in text and in HTML."""

import smtplib
import ssl
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from email.message import EmailMessage
from email.policy import SMTP
from email.utils import format_datetime, parseaddr
from hashlib import sha256

from bot.errors import Cause, ProviderError
from bot.providers.host import Diagnosis
from bot.providers.mail.settings import MailServer
from digest import render
from digest.model import Digest

MAX_PART = 100_000  # Gmail clips what is longer
MAX_SUBJECT = 150
TIMEOUT = 30

Reply = tuple[int, bytes]


@dataclass
class Mail:
    name: str
    recipients: Sequence[str]
    server: MailServer

    def public(self) -> bool:
        return False

    def has(self, mark: str) -> None:
        return None

    def send(self, digest: Digest, mark: str) -> None:
        content = self._message(digest, mark).as_bytes()
        with self._session() as smtp:
            refused = self._address(smtp)
            try:
                reply = smtp.data(content)
            except smtplib.SMTPServerDisconnected:
                raise ProviderError("unavailable", "The mail server did not say whether it took the message.") from None
            if reply[0] != 250:
                raise smtplib.SMTPDataError(*reply)
        if refused:
            raise ProviderError("unavailable", f"{_refused(refused)} The others were sent the digest.")

    def diagnose(self) -> Diagnosis:
        with self._session() as smtp:
            refused = self._address(smtp)
        taken = f"{self.server.host} takes mail for {', '.join(self.recipients)}. Nothing was sent."
        return Diagnosis(not refused, _refused(refused) if refused else taken)

    @property
    def _sender(self) -> str:
        return parseaddr(self.server.sender)[1]

    def _message(self, digest: Digest, mark: str) -> EmailMessage:
        message = EmailMessage(SMTP.clone(cte_type="7bit"))
        title = "".join(each if each.isprintable() else " " for each in digest.title[:MAX_SUBJECT])
        message["Subject"] = title.replace("=?", "= ?")  # an encoded word would be decoded, line breaks and all
        message["From"], message["To"] = self.server.sender, ", ".join(self.recipients)
        message["Date"] = format_datetime(digest.generated_at)
        unique = sha256(f"{self.name} {mark}".encode()).hexdigest()[:32]
        message["Message-ID"] = f"<{unique}@{self._sender.partition('@')[2]}>"
        message["Auto-Submitted"] = "auto-generated"  # so that nobody's absence notice answers
        message.set_content(render.text(digest, MAX_PART))
        message.add_alternative(render.html(digest, MAX_PART), subtype="html")
        return message

    def _address(self, smtp: smtplib.SMTP) -> dict[str, Reply]:
        """Gives the recipients that are refused. Raises if all are."""
        if (reply := smtp.mail(self._sender))[0] != 250:
            raise smtplib.SMTPResponseException(*reply)
        replies = {each: smtp.rcpt(each) for each in self.recipients}
        refused = {each: reply for each, reply in replies.items() if reply[0] not in (250, 251)}
        if refused.keys() == replies.keys():
            passing = any(code < 500 for code, _ in refused.values())
            raise ProviderError("unavailable" if passing else "rejected", _refused(refused), landed=False)
        return refused

    @contextmanager
    def _session(self) -> Iterator[smtplib.SMTP]:
        server = self.server
        try:
            tls = ssl.create_default_context(cafile=server.ca_bundle)
        except OSError:
            raise ProviderError("rejected", "email.ca_bundle cannot be read. Give a PEM file.") from None
        try:
            with closing(_connect(server, tls)) as smtp:
                if server.security == "starttls":
                    smtp.starttls(context=tls)
                smtp.ehlo_or_helo_if_needed()
                if server.user and server.password:
                    smtp.login(server.user, server.password.get_secret_value())
                yield smtp
                with suppress(OSError):  # the message is taken, however the goodbye goes
                    smtp.quit()
        except OSError as error:
            raise ProviderError(*_explain(error), landed=False) from None


def _connect(server: MailServer, tls: ssl.SSLContext) -> smtplib.SMTP:
    if server.security == "tls":
        return smtplib.SMTP_SSL(server.host, server.port, timeout=TIMEOUT, context=tls)
    return smtplib.SMTP(server.host, server.port, timeout=TIMEOUT)


def _explain(error: OSError) -> tuple[Cause, str]:
    match error:
        case ssl.SSLCertVerificationError():
            return "rejected", "The mail server's certificate is not trusted. Check email.host, or set email.ca_bundle."
        case ssl.SSLError() | smtplib.SMTPNotSupportedError():
            return "rejected", "The mail server offers no such TLS, or no login. Check email.security and email.port."
        case smtplib.SMTPAuthenticationError(smtp_code=code) if code >= 500:
            return "unauthorized", "The mail server refuses the login. Check email.user and email.password."
        case smtplib.SMTPResponseException(smtp_code=code, smtp_error=said):
            return "rejected" if code >= 500 else "unavailable", f"The mail server answered {_words(code, said)}."
    return (
        "unavailable",
        f"No answer came from the mail server ({type(error).__name__}). Check email.host and its port.",
    )


def _refused(refused: Mapping[str, Reply]) -> str:
    return f"The mail server refuses {', '.join(f'{each} ({_words(*reply)})' for each, reply in refused.items())}."


def _words(code: int, said: bytes | str) -> str:
    text = said.decode(errors="replace") if isinstance(said, bytes) else said
    return f"{code} {' '.join(text.split())[:200].rstrip('.')}"
