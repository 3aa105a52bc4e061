"""What comes out of a campaign: progress, best passages, scores and files."""
