"""From files to a campaign: read them into a draft, preview it, store it."""
