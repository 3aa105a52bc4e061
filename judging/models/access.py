"""The tables for links that create an account, for the rate limits, and for the API."""

import secrets
from datetime import datetime, timedelta

from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils import timezone

from judging.models.campaigns import Campaign

_LINK_LIFE = timedelta(days=7)


def new_link_token() -> str:
    return secrets.token_hex(16)


def link_expiry() -> datetime:
    return timezone.now() + _LINK_LIFE


class AccountLinkQuerySet(models.QuerySet["AccountLink"]):
    def working(self) -> "AccountLinkQuerySet":
        return self.filter(expires_at__gt=timezone.now())


class AccountLink(models.Model):
    """A secret link with which one colleague creates an account and becomes an operator."""

    campaign = models.ForeignKey(Campaign, models.CASCADE, related_name="account_links")
    token = models.CharField(max_length=64, unique=True, default=new_link_token)
    expires_at = models.DateTimeField(default=link_expiry)

    objects = AccountLinkQuerySet.as_manager()

    class Meta:
        ordering = ["pk"]

    def get_absolute_url(self) -> str:
        return reverse("setup", args=[self.token])


class FailureCount(models.Model):
    """How often one client has recently failed at one thing, such as logging in.

    The count lasts until `ends_at`. Deleting a row loses nothing but that count.
    """

    # The key is a keyed hash, so that no address or mistyped password is stored.
    key = models.CharField(max_length=64, unique=True)
    count = models.PositiveIntegerField(default=0)
    ends_at = models.DateTimeField(db_index=True)


class ApiToken(models.Model):
    """A secret with which a program acts for an account. Revoking it deletes the row."""

    account = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="api_tokens")
    name = models.CharField(max_length=100)
    # The secret's hash, and its last characters, by which its owner can recognise it.
    digest = models.CharField(max_length=64, unique=True)
    ending = models.CharField(max_length=4)
    read_only = models.BooleanField(default=False)
    created_at = models.DateTimeField(auto_now_add=True)
    last_used_on = models.DateField(null=True)

    class Meta:
        ordering = ["pk"]


class ApiWrite(models.Model):
    """A write through the API that is running, or whose reply a poll or a retry may ask for."""

    account = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    # The idempotency key. It is freed if the write ends in an error without changing anything.
    key = models.CharField(max_length=200, null=True)
    # With a key, a hash of the request's method, address and content.
    fingerprint = models.CharField(max_length=64)
    created_at = models.DateTimeField(db_index=True)
    # When the write's process last showed that it is at work. It is NULL once the write has ended.
    alive_at = models.DateTimeField(null=True)
    # This is set in the transaction of the write's change.
    changed = models.BooleanField(default=False)
    # The status is NULL if no reply was stored.
    status = models.PositiveSmallIntegerField(null=True)
    reply = models.TextField(default="")
    # Deleting the campaign deletes the reply, but not the row, or a retry would be carried out.
    campaign_id = models.BigIntegerField(null=True, db_index=True)
    campaign_deleted = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["account", "key"], name="one_write_per_key")]
        indexes = [models.Index(fields=["account", "alive_at"], name="running_writes")]
