from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("judging", "0016_shelved_test_pairs"),
    ]

    operations = [
        migrations.AddField(
            model_name="campaign",
            name="failed_jobs",
            field=models.PositiveIntegerField(default=0),
        ),
    ]
