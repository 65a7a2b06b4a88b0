"""Tokens that only their format gives away, by the rules of detect-secrets. None is tried against its issuer."""

import re
from collections.abc import Iterable, Iterator
from functools import cache

from envbuild.capture.secrets.values import looks_generated

_WORD_MASK = bytes(ord("a" if re.match(rb"[\w.:-]", bytes([byte])) else " ") for byte in range(256))
_SHORTEST, _LONGEST = b"a" * 20, 400
_HEX_OR_TIME = re.compile(r"[0-9a-fA-F.:TZ-]+")


def long_words(text: str) -> Iterator[str]:
    """The words that are long enough for a token, and neither a hash, a UUID nor a time."""
    mask, end = text.encode("ascii", "replace").translate(_WORD_MASK) + b" ", 0
    while (start := mask.find(_SHORTEST, end)) >= 0:
        end = mask.find(b" ", start)
        if end - start <= _LONGEST and not _HEX_OR_TIME.fullmatch(text, start, end):
            yield text[start:end].strip(".:")


def tokens_among(words: Iterable[str]) -> Iterator[str]:
    for word in filter(looks_generated, words):
        for rule in _rules():
            # Some rules are short, and would match by chance inside a long run of base64.
            if (found := rule.search(word)) and 2 * len(found[0]) > len(word):
                yield word[found.start() :].lstrip(":")
                break


@cache
def _rules() -> list[re.Pattern[str]]:
    """Imported on first need, as the library loads an HTTP client. Twilio's rules are left out: they match ids."""
    from detect_secrets.plugins.artifactory import ArtifactoryDetector
    from detect_secrets.plugins.aws import AWSKeyDetector
    from detect_secrets.plugins.discord import DiscordBotTokenDetector
    from detect_secrets.plugins.github_token import GitHubTokenDetector
    from detect_secrets.plugins.gitlab_token import GitLabTokenDetector
    from detect_secrets.plugins.mailchimp import MailchimpDetector
    from detect_secrets.plugins.openai import OpenAIDetector
    from detect_secrets.plugins.pypi_token import PypiTokenDetector
    from detect_secrets.plugins.sendgrid import SendGridDetector
    from detect_secrets.plugins.slack import SlackDetector
    from detect_secrets.plugins.square_oauth import SquareOAuthDetector
    from detect_secrets.plugins.stripe import StripeDetector
    from detect_secrets.plugins.telegram_token import TelegramBotTokenDetector

    return [
        *ArtifactoryDetector.denylist,
        *AWSKeyDetector.denylist,
        *DiscordBotTokenDetector.denylist,
        *GitHubTokenDetector.denylist,
        *GitLabTokenDetector.denylist,
        *MailchimpDetector.denylist,
        *OpenAIDetector.denylist,
        *PypiTokenDetector.denylist,
        *SendGridDetector.denylist,
        *SlackDetector.denylist,
        *SquareOAuthDetector.denylist,
        *StripeDetector.denylist,
        *TelegramBotTokenDetector.denylist,
    ]
