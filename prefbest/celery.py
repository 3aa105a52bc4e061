import os
import sys

from celery import Celery

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "prefbest.settings")

# Celery puts the current folder first on the path, where a user's scripts would hide our imports.
_path = list(sys.path)
app = Celery("prefbest", include=["judging.tasks"])
sys.path[:] = _path
app.config_from_object("django.conf:settings", namespace="CELERY")
app.set_default()
