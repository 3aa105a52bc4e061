from django.apps import AppConfig


class PrefbestConfig(AppConfig):
    name = "prefbest"

    def ready(self) -> None:
        # Shared tasks go to the default Celery app, so ours must exist before any is queued.
        import prefbest.celery  # noqa: F401
