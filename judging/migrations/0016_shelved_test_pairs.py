from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("judging", "0015_api_writes"),
    ]

    operations = [
        migrations.AddField(
            model_name="testpair",
            name="shelved",
            field=models.BooleanField(default=False),
        ),
    ]
