"""Which operators can see and run a campaign, and who may spend the site's money.

A campaign has one owner, who chooses its other operators. The site's first account owns every
campaign that has no owner. These changes take the campaign's lock but keep its revision, because
they affect neither judging nor the report.
"""

from functools import cache

from django.contrib.auth.hashers import UNUSABLE_PASSWORD_PREFIX
from django.contrib.auth.models import Group, User
from django.db.models import Q, QuerySet, Subquery
from django.db.models.functions import Coalesce

from judging.db.locks import locked
from judging.models import AccountLink, Campaign
from judging.refusals import NotFoundError, WrongStateError

# No real account can have this name, because forms refuse the space.
DEMO_USERNAME = "demo operator"
NO_PASSWORD = Q(password__startswith=UNUSABLE_PASSWORD_PREFIX)
_INVITED_GROUP = "invited"


def campaigns_of(operator: User) -> QuerySet[Campaign]:
    """Return the campaigns that this account owns or has been added to."""
    shared = Campaign.operators.through.objects.filter(user=operator).values("campaign")
    return _with_holders().filter(Q(holder=operator.pk) | Q(pk__in=shared))


def owner_of(campaign: Campaign) -> User | None:
    """Return the campaign's owner, or None if the site has no account yet."""
    return campaign.owner or _candidates_for_first_account().first()


def may_spend(operator: User) -> bool:
    """Return whether this account may spend money with the site's keys for crowd platforms."""
    return operator.is_superuser or operator == _candidates_for_first_account().first()


def account_called(username: str) -> User:
    """Return the active account with this username, or raise `NotFoundError`."""
    name = User.normalize_username(username.strip())
    if name.isprintable() and (account := _accounts().filter(username=name).first()):
        return account
    raise NotFoundError(
        f"There is no account called {name!r}. Check the spelling, including capital letters. "
        "If this person has no account yet, send them an invitation link."
    )


def give_to_creator(campaign: Campaign, creator: User | None) -> None:
    """Make the creator the owner of a new campaign.

    A campaign from the command line or the demo goes to the first account, so that someone who can
    log in always has it.
    """
    if creator and creator.username == DEMO_USERNAME:
        campaign.operators.add(creator)
        creator = None
    campaign.owner = creator or _candidates_for_first_account().exclude(NO_PASSWORD).first()
    campaign.save(update_fields=["owner"])


def add_operator(*, campaign: Campaign, operator: User) -> None:
    """Let this account see and run the campaign."""
    with locked(campaign):
        if operator != owner_of(campaign):
            campaign.operators.add(operator)


def remove_operator(*, campaign: Campaign, username: str) -> None:
    """Take the campaign away from an operator who is not its owner."""
    with locked(campaign):
        owner = owner_of(campaign)
        if owner and owner.username == username:
            raise WrongStateError(f"{username} owns {campaign.name}. Give it another owner first.")
        leaving = [each for each in campaign.operators.all() if each.username == username]
        if not leaving:
            raise NotFoundError(f"{username!r} is not an operator of {campaign.name}.")
        campaign.operators.remove(*leaving)


def transfer(*, campaign: Campaign, owner: User) -> None:
    """Change the owner. The former one stays an operator, but their invitations stop working."""
    with locked(campaign):
        former = owner_of(campaign)
        if former and former != owner:
            campaign.operators.add(former)
            campaign.account_links.all().delete()
        campaign.operators.remove(owner)
        campaign.owner = owner
        campaign.save(update_fields=["owner"])


def invite_colleague(*, campaign: Campaign) -> AccountLink:
    """Return a new link with which one person can create an account and join the campaign."""
    if not _accounts().exclude(NO_PASSWORD).exists():
        # The link that creates the first account stops working as soon as any account exists.
        raise WrongStateError("Create your own account first, at the link from “prefbest serve”.")
    return campaign.account_links.create()


def welcome_colleague(*, campaign: Campaign, account: User) -> None:
    """Add an account that was just created from an invitation to its campaign."""
    account.groups.add(Group.objects.get_or_create(name=_INVITED_GROUP)[0])
    campaign.operators.add(account)


@cache
def _with_holders() -> QuerySet[Campaign]:
    """Return all campaigns, each with the id of its owner or of the first account as `holder`."""
    first_account = Subquery(_candidates_for_first_account().values("pk")[:1])
    return Campaign.objects.alias(holder=Coalesce("owner", first_account))


def _accounts() -> QuerySet[User]:
    return User.objects.filter(is_active=True).exclude(username=DEMO_USERNAME)


def _candidates_for_first_account() -> QuerySet[User]:
    """Return accounts with the site's first account at the front: the oldest that can log in.

    If no account can log in, that is the oldest of all. Invited accounts are left out, so that none
    of them gains the right to spend the site's money when an older account is removed.
    """
    uninvited = _accounts().exclude(groups__name=_INVITED_GROUP)
    return uninvited.alias(locked_out=NO_PASSWORD).order_by("locked_out", "pk")
