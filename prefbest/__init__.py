"""The site: settings, URLs, the Celery app, commands and the demo."""
