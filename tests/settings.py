"""The site's settings, cut off from the developer's own data and servers."""

import atexit
import os
import shutil
import tempfile

for _name in ("DATABASE_URL", "REDIS_URL", "PREFBEST_URL"):
    os.environ.pop(_name, None)
os.environ["PREFBEST_HOME"] = tempfile.mkdtemp(prefix="prefbest-tests-")
atexit.register(shutil.rmtree, os.environ["PREFBEST_HOME"], ignore_errors=True)

from prefbest.settings import *  # noqa: E402, F403

# Tests of a real worker start `serve`, which does not read this file.
CELERY_TASK_ALWAYS_EAGER = CELERY_TASK_EAGER_PROPAGATES = True
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
WHITENOISE_AUTOREFRESH = True
