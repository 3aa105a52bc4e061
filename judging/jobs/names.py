"""The names of the queues. Simulations import them without Django, so this imports nothing."""

# Assessors wait for the jobs in the judging queue, so slow work has a queue of its own.
JUDGING_QUEUE, ANALYSIS_QUEUE = CAMPAIGN_QUEUES = ("judging", "analysis")
# Calls to a model can take hours. `serve` runs this queue only if the site offers an endpoint.
MODELS_QUEUE = "models"
DATABASE_QUEUES = (*CAMPAIGN_QUEUES, MODELS_QUEUE)
