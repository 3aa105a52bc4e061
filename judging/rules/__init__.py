"""The rules of judging (docs/rules.md). Every change to a campaign goes through here."""
