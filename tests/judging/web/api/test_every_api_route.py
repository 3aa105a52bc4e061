"""Every route in the OpenAPI description, with each kind of token and with unusable values."""

import io
import json
import zipfile
from dataclasses import replace

import jsonschema_rs
import pytest
from django.contrib.auth.models import User

from judging.access.tokens import revoke_token
from judging.models.access import ApiToken, ApiWrite
from judging.web.api.stored_writes import still_running
from tests.support.api import Api, error_of
from tests.support.api_routes import FOR_ANY_ACCOUNT, ApiWorld, description, operations
from tests.support.campaigns import make
from tests.support.routes import MARK, stored, undone

pytestmark = pytest.mark.once_on("postgresql")  # the stricter of the two


@pytest.fixture
def world(offered_model, settings):
    settings.PREFBEST_API_RATE = 10**6
    return ApiWorld()


def used(api):
    """Return the client after its first request, which records the day of its token's use."""
    api("get", "/me")
    return api


def told(response):
    """Return everything in a response as text, with any archive unpacked."""
    content = response.getvalue()
    if response["Content-Type"] == "application/zip":
        archive = zipfile.ZipFile(io.BytesIO(content))
        content = b"".join(map(archive.read, archive.namelist()))
    return f"{content} {response.headers}"


def closed(schema):
    """Return the schema with further keys forbidden, so that an undescribed key is found."""
    if isinstance(schema, list):
        return list(map(closed, schema))
    if not isinstance(schema, dict):
        return schema
    schema = {key: closed(value) for key, value in schema.items()}
    return schema | {"additionalProperties": False} if schema.get("required") else schema


def faults_in(call, response, components):
    replies = operations()[call.name][2]["responses"][str(response.status_code)]["content"]
    schema = replies[response["Content-Type"].partition(";")[0]]["schema"]
    if schema == {"type": "string"}:
        return []
    validator = jsonschema_rs.Draft202012Validator(schema | {"components": components})
    errors = validator.iter_errors(json.loads(response.text))
    return [f"{call.name}: {error.message}" for error in errors]


def test_each_route_works_for_the_owner_and_a_retry_changes_nothing(world):
    """If the calls worked for nobody, the tests below would prove nothing."""
    owner, components = used(Api(world.token)), closed(description()["components"])
    # The crowd's state does not allow these. test_spending.py shows that they work.
    refused = ("make_pay_list", "end_hold_after_restore", "erase_worker_ids")
    calls = [call for call in world.api_calls() if call.name not in refused]
    assert len(calls) > 60
    before = stored()
    for call in calls:
        with undone():
            response = call.send(owner, key="once")
            assert response.status_code in (200, 201, 202), f"{call.name}: {told(response)}"
            assert faults_in(call, response, components) == []
            assert "no-store" in response["Cache-Control"]
            if call.method != "get":
                assert faults_in(call, still_running(world.write), components) == []
                after, again = stored(), call.send(owner, key="once")
                assert (again.status_code, again.text) == (response.status_code, response.text)
                assert stored() == after, call.name
                # After a kill, only this mark tells a poll that the change was made.
                is_changed = after | {"judging_apiwrite": before["judging_apiwrite"]} != before
                assert ApiWrite.objects.get(key="once").changed == is_changed, call.name


def test_each_route_serves_a_comparison_or_refuses_it_in_a_sentence(world):
    owner, components = Api(world.token), closed(description()["components"])
    for call in world.api_calls():
        if "campaign_id" in call.arguments:
            ids = call.arguments | {"campaign_id": world.comparison.pk}
            with undone():
                response = replace(call, arguments=ids).send(owner)
            assert response.status_code < 500
            assert faults_in(call, response, components) == []


def test_only_a_token_that_works_is_admitted_and_others_campaigns_are_hidden(world):
    calls = world.api_calls()
    revoked, deactivated, with_cookie = Api.of(f"{MARK}-owner"), Api.of("left"), Api(None)
    number = str(ApiToken.objects.filter(account=world.owner.account).last().pk)
    revoke_token(account=world.owner.account, number=number)
    world.campaign.operators.add(User.objects.get(username="left"))
    User.objects.filter(username="left").update(is_active=False)
    with_cookie.client.cookies = world.owner.cookies
    other = used(Api.of("other"))
    User.objects.filter(username="other").update(is_superuser=True)
    theirs = make([3], name="theirs")
    theirs.owner = User.objects.get(username="other")
    theirs.save()
    missing, before = other.send("get", "/campaigns/999999").text, stored()

    for call in calls:
        for stranger in (Api(None), revoked, deactivated, with_cookie):
            response = call.send(stranger)
            assert error_of(response) == (401, "unauthenticated"), call.name
            assert response["WWW-Authenticate"] == "Bearer"
        if call.name not in FOR_ANY_ACCOUNT:
            response = call.send(other)
            assert (response.status_code, response.text) == (404, missing), call.name
        elif call.method == "get":
            assert MARK not in told(call.send(other))
        if sum(name.endswith("_id") for name in call.arguments) > 1:
            crossed = replace(call, arguments=call.arguments | {"campaign_id": theirs.pk})
            assert error_of(crossed.send(other)) == (404, "not_found"), call.name
    assert stored() == before


def test_a_read_only_token_changes_nothing_and_gets_no_link(world):
    reader, writer = used(Api.of(f"{MARK}-owner", read_only=True)), Api(world.token)
    calls, before, seen = world.api_calls(), stored(), ""
    for call in calls:
        response = call.send(reader, key="once")
        if call.method != "get" or call.name in (
            "get_pay_list",
            "get_block_list",
            "get_lookup_list",
            "get_write",
        ):
            assert error_of(response) == (403, "read_only"), call.name
        else:
            assert response.status_code == 200, call.name
            seen += told(response)
    after = stored()
    # A plan is only a cache, which records when it was last wanted.
    assert {table for table in before if before[table] != after[table]} <= {"judging_plan"}
    assert MARK in seen
    assert [each for each in [*world.links, "the-sites-key", f"{MARK}-paid"] if each in seen] == []
    with_links = {"list_assessors", "list_invitations", "get_crowd"}
    shown = "".join(call.send(writer).text for call in calls if call.name in with_links)
    for secret in (world.assessor.token, world.link.token, world.market.publication.key):
        assert secret in shown

    colleague = Api.of(world.colleague.username)
    for call in calls:
        if "invit" in call.route or call.name in (
            "add_operator",
            "remove_operator",
            "transfer_campaign",
        ):
            assert error_of(call.send(colleague)) == (403, "forbidden"), call.name
    deleting = colleague.send("delete", f"/campaigns/{world.campaign.pk}?confirm={MARK}")
    assert error_of(deleting) == (403, "forbidden")


def with_one_value_changed(value):
    """Yield the JSON value with each of its numbers, texts and keys in turn made unusable."""
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from (value | {key: changed} for changed in with_one_value_changed(inner))
            if isinstance(inner, list) and len(value) == 1:  # the name of a run
                yield {"\u202e/\U0001f4a5" * 30: inner}
    elif isinstance(value, list):
        yield from ([changed, *value[1:]] for changed in with_one_value_changed(value[0]))
    elif isinstance(value, str):
        yield from ("a\0b", "\ud800", "\u202e\U0001f4a5<\"'%s{}\n/.." * 40)
    elif value is not None:
        yield from (10**400, 2**63, 1e308)


@pytest.mark.slow
def test_no_unusable_value_causes_a_server_error(world):
    owner, crashes, sent = Api(world.token), [], 0
    for call in world.api_calls():
        variants = [replace(call, body=body) for body in with_one_value_changed(call.body)]
        # Every route reads the campaign's id, and the numbers of a page, in the same way.
        shared = (
            ()
            if call.name in ("get_campaign", "list_campaigns")
            else ("campaign_id", "offset", "limit")
        )
        for parameter in operations()[call.name][2]["parameters"]:
            name, part = (
                parameter["name"],
                {"path": "arguments", "query": "query"}.get(parameter["in"]),
            )
            for value in ("9" * 30, "a\0b", "\ud800", "nan") if part and name not in shared else ():
                variants.append(replace(call, **{part: getattr(call, part) | {name: value}}))
        for variant in variants:
            with undone():
                try:
                    response = variant.send(owner)
                    assert response.status_code < 400 or error_of(response)[0] < 500
                except Exception as error:
                    crashes.append(f"{error!r:.200} in {variant!a:.600}")
        sent += len(variants)
    assert not crashes, "\n".join(crashes)
    assert sent > 400
