"""The demo's first page. Its secret link signs the visitor in, and dies with the process."""

import secrets

from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.hashers import make_password
from django.contrib.auth.models import User
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.crypto import constant_time_compare
from django.views.decorators.cache import never_cache

from prefbest.demo.campaigns import finished_campaign, visitor

# No real account can have this name, because forms refuse the space.
_USERNAME = "demo operator"
_tokens: list[str] = []


def open_welcome_page() -> str:
    _tokens.append(secrets.token_urlsafe(24))
    return reverse("demo", args=[_tokens[-1]])


@login_not_required
@never_cache
def welcome(request: HttpRequest, token: str) -> HttpResponse:
    if not any(constant_time_compare(token, known) for known in _tokens):
        raise Http404
    if not request.user.is_authenticated:
        defaults = {"password": make_password(None)}
        login(request, User.objects.get_or_create(username=_USERNAME, defaults=defaults)[0])
    context = {"visitor": visitor(), "finished": finished_campaign()}
    return render(request, "demo.html", context)
