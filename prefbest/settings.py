"""Django's settings, read from the environment. docs/reference/settings.md lists the variables."""

import os
import re
import socket
from functools import cache
from importlib.util import find_spec
from ipaddress import ip_network
from pathlib import Path
from urllib.parse import quote

import django_stubs_ext
import environ
from django.conf import global_settings
from django.core.exceptions import ImproperlyConfigured
from django.utils.functional import lazy

from prefbest.config.addresses import database_url, redis_url
from prefbest.config.home import DATABASE_FILE, secret_key

django_stubs_ext.monkeypatch()  # lets forms and querysets take type arguments

# NumPy's matrix library starts a thread for each core, and those threads spin while they wait. Our
# matrices are too small to gain from them, and on a busy machine they hold up a report for minutes.
for _library in ("OMP_NUM", "OPENBLAS_NUM", "MKL_NUM", "VECLIB_MAXIMUM"):
    os.environ.setdefault(f"{_library}_THREADS", "1")

_env = environ.Env()
_package = Path(__file__).resolve().parent

PREFBEST_HOME = Path(_env("PREFBEST_HOME", default="") or "prefbest-data").expanduser().resolve()
PREFBEST_URL_IS_SET = bool(_env("PREFBEST_URL", default=""))
PREFBEST_URL = (_env("PREFBEST_URL", default="") or "http://127.0.0.1:8000").rstrip("/")
_public = re.fullmatch(r"(https?)://([\w.-]+|\[[0-9a-fA-F:]+\])(:\d{1,5})?", PREFBEST_URL)
if not _public:
    raise ImproperlyConfigured(
        f"PREFBEST_URL must be like https://judging.example.org, with no path: {PREFBEST_URL!r}."
    )

# The key is lazy, so a command that signs nothing does not create the data folder.
SECRET_KEY = os.environ.get("PREFBEST_SECRET_KEY") or lazy(cache(secret_key), str)(PREFBEST_HOME)
ALLOWED_HOSTS = ["127.0.0.1", "localhost", "[::1]", _public[2]]
CSRF_TRUSTED_ORIGINS = [PREFBEST_URL]
CSRF_COOKIE_SECURE = SESSION_COOKIE_SECURE = SECURE_SSL_REDIRECT = _public[1] == "https"
SECURE_REDIRECT_EXEMPT = [r"^healthz$"]
# Browsers' preload lists, which are hard to leave, accept only hosts that ask for a year or more.
SECURE_HSTS_SECONDS = 30 * 24 * 3600 if SECURE_SSL_REDIRECT else 0
SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = SECURE_SSL_REDIRECT
# Paths contain secret links, so only the origin is sent. With no-referrer, forms would send
# `Origin: null` and fail the CSRF check.
SECURE_REFERRER_POLICY = "strict-origin"
try:
    PREFBEST_PROXY = [
        ip_network(each, strict=False)
        for each in _env("PREFBEST_PROXY", default="").replace(",", " ").split()
    ]
except ValueError as error:
    raise ImproperlyConfigured(
        f"PREFBEST_PROXY must list addresses or networks, like 127.0.0.1,10.0.0.0/8: {error}."
    ) from error
_rate = _env("PREFBEST_API_RATE", default="") or "1200"
if not re.fullmatch("[1-9][0-9]{0,8}", _rate):
    raise ImproperlyConfigured(
        f"PREFBEST_API_RATE must be a number of requests a minute, such as 1200: {_rate!r}."
    )
PREFBEST_API_RATE = int(_rate)

INSTALLED_APPS = [
    "prefbest",
    "judging",
    "judging.crowd",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
]
MIDDLEWARE = [
    "judging.web.middleware.content_security_policy",
    "judging.web.middleware.show_errors_in_frames",
    "prefbest.config.logs.log_requests",
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "judging.web.api.gate.admit_api_requests",
    "judging.web.middleware.refuse_unusable_requests",
    "judging.web.middleware.limit_dead_links",
    "django.contrib.auth.middleware.LoginRequiredMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "judging.web.middleware.advance_changed_campaigns",
]
ROOT_URLCONF = "prefbest.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        # The templates are at the top of a checkout, but inside the package in a wheel.
        "DIRS": [
            _package / "templates"
            if (_package / "templates").is_dir()
            else _package.parent / "templates"
        ],
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "judging.notices.background.template_context",
            ],
            "libraries": {"lines": "judging.text.lines"},
            "builtins": [
                "django.templatetags.static",
                "django.contrib.humanize.templatetags.humanize",
            ],
        },
    }
]
STATIC_URL = "/static/"
# The API's reference needs Swagger UI. Listing django-ninja as an app would slow every command.
_ninja = find_spec("ninja")
STATICFILES_DIRS = [Path(_ninja.origin).with_name("static")] if _ninja and _ninja.origin else []
STORAGES = global_settings.STORAGES | {"staticfiles": {"BACKEND": "prefbest.server.static.Storage"}}
WHITENOISE_USE_FINDERS = True  # no collectstatic step, so a read-only install works

if database_url():
    DATABASES = {"default": _env.db_url("DATABASE_URL")}
else:
    DATABASES = {
        "default": {
            "ENGINE": "django.db.backends.sqlite3",
            "NAME": PREFBEST_HOME / DATABASE_FILE,
        }
    }
if DATABASES["default"]["ENGINE"] == "django.db.backends.sqlite3":
    DATABASES["default"]["OPTIONS"] = {
        "transaction_mode": "IMMEDIATE",
        "timeout": 60,
        "cached_statements": 1000,  # so that SQLite seldom has to parse a query again
        # FULL, because an answer that was acknowledged must survive a power cut. Erasing crowd
        # workers' ids relies on secure_delete, as `judging.db.scrubbing` explains.
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA secure_delete=ON",
    }
else:
    # Without these limits, a connection to a server that has lost power would hang for hours.
    _timeouts = {"connect_timeout": 5, "keepalives_idle": 30, "keepalives_interval": 5}
    DATABASES["default"]["OPTIONS"] = _timeouts | DATABASES["default"].get("OPTIONS", {})
DATABASES["default"] |= {"CONN_MAX_AGE": 600, "CONN_HEALTH_CHECKS": True}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

_broker_file = PREFBEST_HOME / "broker.sqlite3"
PREFBEST_BROKER_FILE = None if redis_url() else _broker_file
CELERY_BROKER_URL = redis_url() or f"sqla+sqlite:///{quote(os.fsencode(_broker_file))}"
if redis_url():
    CELERY_BROKER_TRANSPORT_OPTIONS = {
        "max_retries": 0,  # applies to senders; a background worker tries for ever
        "socket_connect_timeout": 3,
        "socket_timeout": 10,
        # Without this, a background worker would wait two hours for a Redis that has lost power.
        "socket_keepalive": True,
        "socket_keepalive_options": {
            getattr(socket, name): value
            for name, value in (("TCP_KEEPIDLE", 20), ("TCP_KEEPINTVL", 5), ("TCP_KEEPCNT", 3))
            if hasattr(socket, name)
        },
    }
CELERY_BROKER_CONNECTION_RETRY_ON_STARTUP = True
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_TASK_IGNORE_RESULT = True
CELERY_TASK_PUBLISH_RETRY = False  # the periodic check sends the task again
# This affects none of our tasks, but Celery warns if it is not set.
CELERY_WORKER_CANCEL_LONG_RUNNING_TASKS_ON_CONNECTION_LOSS = True
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False

LOGIN_URL = "login"
LOGIN_REDIRECT_URL = "campaigns"
LOGOUT_REDIRECT_URL = "login"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
    {"NAME": "judging.access.tokens.RevokeWithPassword"},
]
DATA_UPLOAD_MAX_NUMBER_FILES = 1000  # a TREC track has more runs than Django's 100
DATA_UPLOAD_MAX_MEMORY_SIZE = 32 * 2**20  # for the API's JSON; only operators may send over 1 MiB
TIME_ZONE = "UTC"
USE_I18N = False

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"redacting": {"()": "prefbest.config.logs.Formatter"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "redacting"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "django": {"level": "ERROR"},  # `log_requests` logs refusals, without their secret paths
        # Below this level, these libraries log crowd workers' ids.
        **{name: {"level": "WARNING"} for name in ("botocore", "httpcore", "httpx", "urllib3")},
    },
}
