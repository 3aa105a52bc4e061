"""The one-time link that creates the first operator's account."""

from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import UserCreationForm
from django.contrib.auth.hashers import UNUSABLE_PASSWORD_PREFIX
from django.contrib.auth.models import User
from django.db import transaction
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.crypto import constant_time_compare, salted_hmac
from django.views.decorators.cache import never_cache


def setup_path() -> str | None:
    """Where to create the account, as long as nobody can log in with a password."""
    if User.objects.exclude(password__startswith=UNUSABLE_PASSWORD_PREFIX).exists():
        return None
    token = salted_hmac("prefbest.setup", "first operator", algorithm="sha256").hexdigest()[:32]
    return reverse("setup", args=[token])


@login_not_required
@never_cache
@transaction.atomic
def setup(request: HttpRequest, token: str) -> HttpResponse:
    if not constant_time_compare(request.path, setup_path() or ""):
        raise Http404
    form: UserCreationForm[User] = UserCreationForm(request.POST or None)
    form.fields["password1"].help_text = "At least 8 characters, and not a common one."
    if form.is_valid():
        login(request, form.save())
        return redirect("campaigns")
    return render(request, "accounts/setup.html", {"form": form})
