"""The Django app that holds prefbest's commands."""

from django.apps import AppConfig, apps
from django.db.models.signals import post_migrate

from judging.db.statistics import have_statistics_renewed_often


class PrefbestConfig(AppConfig):
    name = "prefbest"

    def ready(self) -> None:
        # Shared tasks go to the default Celery app, which must exist before a task is queued.
        import prefbest.celery  # noqa: F401

        post_migrate.connect(have_statistics_renewed_often, apps.get_app_config("judging"))
