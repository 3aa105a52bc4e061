from django.urls import include, path

from judging.views import assessors, campaigns, judge, results, topics, upload

_campaign_patterns = [
    path("", campaigns.overview, name="campaign"),
    path("pause/", campaigns.pause, name="pause"),
    path("settings/", campaigns.edit_settings, name="settings"),
    path("assessors/", assessors.assessor_list, name="assessors"),
    path("assessors/<int:assessor_id>/", assessors.change_assessor, name="assessor"),
    path("topics/<int:topic_id>/", topics.topic_detail, name="topic"),
    path("topics/<int:topic_id>/reopen/", topics.reopen, name="reopen"),
    path("reopen/", topics.reopen, name="reopen"),
    path("best/", results.best_passages, name="best"),
    path("runs/", results.run_list, name="runs"),
    path("downloads/", results.download_list, name="downloads"),
    path("downloads/<slug:kind>/", results.download, name="download"),
]

urlpatterns = [
    path("", campaigns.campaign_list, name="campaigns"),
    path("campaigns/new/", upload.upload, name="upload"),
    path("campaigns/new/confirm/", upload.confirm, name="confirm"),
    path("campaigns/<int:campaign_id>/", include(_campaign_patterns)),
    path("judge/<slug:token>/", judge.judge, name="judge"),
]
