"""Works on the sandbox with boto3, after examples/share has been applied."""

import os
import sys

import boto3

RECEIVER, STRANGER = "444455556666", "777788889999"
ENDPOINT = os.environ["AWS_ENDPOINT_URL"]
if not ENDPOINT.startswith("http://127.0.0.1:"):
    sys.exit(f"{ENDPOINT!r} is not a sandbox on loopback")


def connect(service, **keys):
    return boto3.client(service, region_name="us-east-1", endpoint_url=ENDPOINT, **keys)


rds, ram = connect("rds"), connect("ram")


def ram_of(account):
    role = f"arn:aws:iam::{account}:role/OrganizationAccountAccessRole"
    keys = connect("sts").assume_role(RoleArn=role, RoleSessionName="boto3")["Credentials"]
    return connect(
        "ram",
        aws_access_key_id=keys["AccessKeyId"],
        aws_secret_access_key=keys["SecretAccessKey"],
        aws_session_token=keys["SessionToken"],
    )


def visible(client):
    return [r["arn"] for r in client.list_resources(resourceOwner="OTHER-ACCOUNTS")["resources"]]


def principals():
    return [p["id"] for p in ram.list_principals(resourceOwner="SELF")["principals"]]


def raises(error, call, **arguments):
    try:
        call(**arguments)
    except error:
        return
    raise AssertionError(f"no {error.__name__}")


def example():
    (cluster,) = rds.describe_db_clusters(DBClusterIdentifier="ledger")["DBClusters"]
    (share,) = ram.get_resource_shares(resourceOwner="SELF", resourceShareStatus="ACTIVE")["resourceShares"]
    assert (cluster["Status"], cluster["Port"]) == ("available", 5432), cluster
    assert share["name"] == "ledger-for-audit" and share["creationTime"].year >= 2020, share
    assert visible(ram_of(RECEIVER)) == [cluster["DBClusterArn"]]
    return cluster, share["resourceShareArn"]


def meddle():
    cluster, share = example()

    rds.modify_db_cluster(DBClusterIdentifier="ledger", BackupRetentionPeriod=21, ApplyImmediately=True)
    rds.create_db_cluster(DBClusterIdentifier="Scratch", Engine="aurora-mysql", MasterUsername="app", MasterUserPassword="long-enough")
    found = rds.get_paginator("describe_db_clusters").paginate().search("DBClusters[].DBClusterIdentifier")
    assert sorted(found) == ["ledger", "scratch"]
    rds.delete_db_cluster(DBClusterIdentifier="scratch", SkipFinalSnapshot=True)
    raises(rds.exceptions.DBClusterNotFoundFault, rds.describe_db_clusters, DBClusterIdentifier="scratch")

    request = dict(name="scratch", clientToken="once", tags=[{"key": "by", "value": "boto3"}])
    scratch = ram.create_resource_share(**request)["resourceShare"]["resourceShareArn"]
    assert ram.create_resource_share(**request)["resourceShare"]["resourceShareArn"] == scratch
    raises(ram.exceptions.IdempotentParameterMismatchException, ram.delete_resource_share, resourceShareArn=scratch, clientToken="once")
    pages = ram.get_paginator("get_resource_shares").paginate(resourceOwner="SELF", PaginationConfig={"PageSize": 1})
    assert [len(page["resourceShares"]) for page in pages] == [1, 1]
    ram.delete_resource_share(resourceShareArn=scratch)
    (lingering,) = ram.get_resource_shares(resourceOwner="SELF", tagFilters=[{"tagKey": "by"}])["resourceShares"]
    assert lingering["status"] == "DELETED", lingering

    ram.update_resource_share(resourceShareArn=share, name="renamed")
    ram.associate_resource_share(resourceShareArn=share, principals=[STRANGER])
    stranger = ram_of(STRANGER)
    raises(ram.exceptions.UnknownResourceException, stranger.get_resource_shares, resourceOwner="OTHER-ACCOUNTS", resourceShareArns=[share])
    (invitation,) = stranger.get_resource_share_invitations()["resourceShareInvitations"]
    stranger.accept_resource_share_invitation(resourceShareInvitationArn=invitation["resourceShareInvitationArn"])
    assert visible(stranger) == [cluster["DBClusterArn"]]
    assert principals() == [RECEIVER, STRANGER]


def inspect():
    cluster, _ = example()
    assert cluster["BackupRetentionPeriod"] == 21, "the manifest leaves retention unmanaged"
    assert visible(ram_of(STRANGER)) == [], "the stranger still has access"
    assert principals() == [RECEIVER]


{"meddle": meddle, "inspect": inspect}[sys.argv[1]]()
